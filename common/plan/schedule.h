/* One rank's links in one reshape, as tables, and the order in which their messages travel. */
#ifndef FTBENCH_SCHEDULE_H
#define FTBENCH_SCHEDULE_H

#include "geometry/nodes.h"
#include "plan/reshape.h"

/* One message of an aggregated reshape, to or from a member. */
typedef struct {
    int member;
    int64_t offset, bytes; /* where it lands */
    int64_t source;        /* in its leader's send array */
} Load;

/* Destinations rotate: the next member up comes first, and the rank itself last. Incoming links are
 * in the mirrored order, in which their senders reach them. */
typedef struct {
    Reshape reshape;
    Group group;
    Box sent, landed; /* this rank's boxes before and after */
    int64_t most_units;
    Link *out, *in;
    int out_count, in_count;
    /* If it is aggregated. Each peer has a load for each chunk, which may be empty. */
    int64_t chunks, chunk_units;
    Load *loads_out, *loads_in;
    int load_out_count, load_in_count;
    int *neighbours; /* the members on this node, this rank included */
    int neighbour_count;
} Schedule;

/* False if memory has run out. Either way it is then for `schedule_free`. */
bool schedule_create(Schedule *schedule, const Reshape *reshape, int rank, Nodes sharers);
void schedule_free(Schedule *schedule);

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
