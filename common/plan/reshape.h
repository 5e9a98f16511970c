/* From one tiling to the next: who sends which rows to whom, and where they land. Pure functions.
 * Offsets count bytes from the start of the landing array.
 *
 * A link is where a sender's box meets a receiver's. It lands as [unit][row][x], so a message is
 * contiguous at both ends, and so is all that some units have for one receiver. Where a sender's
 * rows become the receiver's planes, the links are interleaved in bands of a message's rows, b:
 *
 *     [receiver's plane / b][sender's plane][receiver's plane % b][x]
 *
 * Pencils, with b = 1, then leave each plane contiguous. */
#ifndef FTBENCH_RESHAPE_H
#define FTBENCH_RESHAPE_H

#include "geometry/group.h"
#include "geometry/patch.h"
#include "geometry/tiling.h"
#include "plan/algorithm.h"

enum { AUTOMATIC_PAD = -1 };
#define WHOLE_SHARE INT64_C(0x7FFFFFFF)

/* How the data are cut into messages. */
typedef struct {
    Algorithm algorithm;
    int element_bytes;
    int64_t pad;          /* elements after each row, or AUTOMATIC_PAD */
    bool pads_short_rows; /* if automatic. It is not worth their bytes on a network */
    int64_t message_rows; /* at most; WHOLE_SHARE if messages are blocks */
    int64_t chunk_units;  /* if messages are blocks. With 0, the nodes decide */
    bool aggregated;      /* see leaders.h */
} Layout;

int64_t row_pitch(Layout layout, int64_t width);

typedef struct {
    Slicing from;
    Tiling to;
    Grid grid;
    Layout layout;
    int group_stride, group_size; /* a rank sends only within its group */
    bool is_regular;              /* the group is a row or a column of both process grids */
    bool is_stacked;              /* its senders' boxes differ only along their `across` */
    bool has_bands;
} Reshape;

Reshape reshape_between(const Slicing *from, const Slicing *to, Grid grid, Layout layout);

static inline const AlgorithmTraits *traits_of(const Reshape *reshape) {
    return &algorithms[reshape->layout.algorithm];
}

/* Whether messages or chunks take turns in a few send buffers. Else one send array holds them all.
 */
static inline bool has_ring(const Reshape *reshape) {
    return traits_of(reshape)->overlaps && !traits_of(reshape)->in_parts &&
           !reshape->layout.aggregated;
}

Group group_of(const Reshape *reshape, int rank);

/* Of the sender in this rank's group that has the most. */
int64_t most_units(const Reshape *reshape, int rank);

/* Whether all links are equal, and every member has one to every member. */
bool has_equal_links(const Reshape *reshape);

typedef struct {
    int64_t offset, stride; /* of its first row, and for each step along the sender's `across` */
} Band;

typedef struct {
    int member; /* of the group, at the other end */
    int peer;   /* at a sender: its row in the table of outgoing blocks */
    Box box;
    int64_t origin; /* where the sender's first unit starts */
    int64_t pitch;  /* from row to row. Strips of columns are dense instead */
    int64_t band_rows, band_stride;
    Band full, last; /* the last band has the rows that fill none */
} Link;

/* Between two ranks, as if it landed alone. False if their boxes do not meet. */
bool link_between(const Reshape *reshape, int source, int target, Link *link);

/* The same, among the target's other links. `like` is an earlier one from this source, or NULL. */
void place_link(const Reshape *reshape, int source, int target, const Link *like, Link *link);

/* Where all that some of the sender's units have in a link lands, if messages are blocks. */
Range link_span(const Reshape *reshape, const Link *link, Range units);

/* What those units have in a link with no bands, as a link of its own. */
Link link_part(const Reshape *reshape, const Link *link, Range units);

/* Of a link whose messages are no blocks: how many it has, and the box of the largest. */
int64_t link_messages(const Reshape *reshape, const Link *link);
Box largest_message(const Reshape *reshape, const Link *link);

int64_t landing_bytes(const Reshape *reshape, int rank);

/* Consecutive rows of one unit, from one member to another. */
typedef struct {
    const Link *link;
    int64_t unit;
    Range rows, columns; /* in the sender's unit, if this rank is the sender */
    int64_t offset;
    int64_t pitch; /* bytes from row to row, at both ends */
    int64_t bytes; /* with the padding between rows */
} Message;

/* The message that starts `row` rows into what a unit has in a link. False if there is none. */
bool message_at(const Reshape *reshape, const Link *link, int64_t unit, int64_t row,
                Message *message);

/* Where the part of `box` that came by a link lies in `array`. The box is one deep along its third
 * axis. Returns the number of patches, which `patches` may be NULL to ask for. */
int64_t link_patches(const Reshape *reshape, const Link *link, Box box, Axis down, char *array,
                     Patch *patches);

#endif
