/* One redistribution inside a group of ranks: who sends which rows to whom, and where they land.
 * Pure functions. `source` and `target` are members of the group, and offsets count bytes from the
 * start of the landing array.
 *
 * TRADE: a sender's rows become the receiver's planes. With `batch` rows in a message, they land as
 *
 *     [receiver's plane / batch][sender's plane][receiver's plane % batch][x]
 *
 * so batch 1 (pencils) leaves each plane contiguous, and a whole share (slabs, exchange) leaves
 * each message and each rank's block contiguous.
 *
 * SPLIT cuts whole rows into a piece for each member, and JOIN collects the pieces again. Planes
 * stay planes, and both land as [sender][plane][row][x]. */
#ifndef FTBENCH_REDISTRIBUTION_H
#define FTBENCH_REDISTRIBUTION_H

#include "base/group.h"
#include "base/share.h"

typedef enum { TRADE, SPLIT, JOIN } RedistributionKind;

enum { AUTOMATIC_PAD = -1 };
#define WHOLE_SHARE INT64_C(0x7FFFFFFF)

typedef struct {
    int element_bytes;
    int64_t pad;   /* elements after each row, or AUTOMATIC_PAD */
    int64_t batch; /* most rows in a message */
} Layout;

typedef struct {
    RedistributionKind kind;
    Group group;
    Layout layout;
    int64_t planes, rows, width; /* of the box that the whole group holds, as the senders see it */
    int64_t landing_array;       /* its offset in the segment */
} Redistribution;

/* Consecutive rows of one plane, from one member to another. */
typedef struct {
    int source, target;
    int64_t plane;
    Share rows, columns; /* in the sender's plane */
    int64_t offset;
    int64_t pitch; /* bytes from row to row, at both ends */
    int64_t bytes; /* with the padding between rows */
} Message;

/* A place in a schedule. Start from zeros. */
typedef struct {
    int64_t plane;
    int step;
    int64_t row;
} Cursor;

int64_t row_pitch(Layout layout, int64_t width);

int64_t planes_sent(const Redistribution *redistribution, int source);
Share rows_sent(const Redistribution *redistribution, int source, int target);
Share columns_sent(const Redistribution *redistribution, int source, int target);

/* `row` counts from the first that this source sends to this target. */
int64_t landing_offset(const Redistribution *redistribution, int source, int target, int64_t plane,
                       int64_t row);
int64_t landing_bytes(const Redistribution *redistribution, int target);

/* The span of all that `source` has for `target`. It holds nothing else if batch is WHOLE_SHARE. */
int64_t block_bytes(const Redistribution *redistribution, int source, int target);

/* The same for some of its planes. Those that it does not have count for nothing. */
int64_t span_bytes(const Redistribution *redistribution, int source, int target, Share planes);

/* This member's messages of plane cursor->plane. The next member up comes first, itself last. */
bool next_outgoing(const Redistribution *redistribution, Cursor *cursor, Message *message);

/* All messages to this member, in the order in which their senders reach them. */
bool next_incoming(const Redistribution *redistribution, Cursor *cursor, Message *message);

/* The address of each row of one of this member's planes after a TRADE or SPLIT. */
void landed_rows(const Redistribution *redistribution, char *segment, int64_t plane, char **rows);

/* The offset of an element that landed on this member, by its own plane, row and column. */
int64_t landed_element(const Redistribution *redistribution, int64_t plane, int64_t row,
                       int64_t column);

#endif
