/* One rank's links and blocks in one reshape, as tables, and the order in which they travel. */
#ifndef FTBENCH_SCHEDULE_H
#define FTBENCH_SCHEDULE_H

#include "geometry/nodes.h"
#include "plan/reshape.h"

enum { NO_SOURCE = -1 };

/* What one chunk of units has for one target: this rank's chunk, or with aggregation the chunks of
 * all ranks on its node. It is contiguous at both ends, and may be empty. */
typedef struct {
    int member;            /* at the other end */
    int leader;            /* of an outgoing block: the member that sends it */
    int64_t offset, bytes; /* where it lands */
    int64_t payload;       /* its bytes without padding */
    int64_t source; /* in its leader's send buffer, or NO_SOURCE if it is computed in place */
} Block;

/* A row for each peer, with a block for each chunk. */
typedef struct {
    Block *blocks;
    int peers;
} BlockTable;

/* Destinations rotate: the next member up comes first, and the rank itself last. Incoming links are
 * in the mirrored order, in which their senders reach them. */
typedef struct {
    Reshape reshape;
    Group group;
    Box sent, landed; /* this rank's boxes before and after */
    int64_t most_units;
    Link *out, *in;
    int out_count, in_count;
    /* If messages are blocks. */
    int64_t chunks, chunk_units;
    BlockTable blocks_out, blocks_in;
    int *neighbours; /* the other members whose rows share blocks with this rank's */
    int neighbour_count;
} Schedule;

/* False if memory has run out. Either way it is then for `schedule_free`. */
bool schedule_create(Schedule *schedule, const Reshape *reshape, int rank, Nodes sharers);
void schedule_free(Schedule *schedule);

/* The same, for counting what the rank sends. It may lack the places and all that comes in, which
 * take long to find in a large group. */
bool schedule_outline(Schedule *schedule, const Reshape *reshape, int rank, Nodes sharers);

static inline Block *block_at(const Schedule *schedule, BlockTable table, int peer, int64_t chunk) {
    return &table.blocks[peer * schedule->chunks + chunk];
}

static inline Range units_of_chunk(const Schedule *schedule, int64_t chunk) {
    return (Range){chunk * schedule->chunk_units, schedule->chunk_units};
}

/* The most that its tables take, on any nodes of up to `fullest` ranks. */
int64_t schedule_bytes(const Reshape *reshape, int rank, int fullest);

/* A place in a schedule. Start from zeros. */
typedef struct {
    int64_t unit;
    int link;
    int64_t row;
} Cursor;

/* This rank's messages of the cursor's unit. */
bool next_outgoing(const Schedule *schedule, Cursor *cursor, Message *message);

/* All messages to this rank. */
bool next_incoming(const Schedule *schedule, Cursor *cursor, Message *message);

/* `link_patches` of all that has landed in `array`. */
int64_t landed_patches(const Schedule *schedule, Box box, Axis down, char *array, Patch *patches);

/* The most that it lists for a unit, on this rank. */
int64_t most_patches(const Reshape *reshape, int rank);

/* Whether no row has landed in pieces. */
bool lands_whole_rows(const Schedule *schedule);

#endif
