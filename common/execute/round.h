/* A round is one reshape under way. */
#ifndef FTBENCH_ROUND_H
#define FTBENCH_ROUND_H

#include "execute/executor.h"

typedef struct Delivery Delivery;

typedef struct {
    Executor *executor;
    const Delivery *delivery;
    const Schedule *schedule;
    const Buffers *buffers;
    int64_t landing;    /* the offset of the array that it lands in */
    int key;            /* tells it from the plan's other rounds, and is below 2 * MOST_RESHAPES */
    bool spare;         /* it lands in a pipeline's spare array */
    bool is_collective; /* the library's own all-to-all carries it */
    Cursor arrivals;
    int64_t claimed, finished,
        sent;       /* messages or chunks that have a buffer, their rows, and left */
    int64_t writes; /* of blocks so far */
    int caught_up;  /* neighbours that have finished the next chunk to send */
    int64_t since_poll;
} Round;

/* A member's segment, if this rank stores into it; else NULL. */
static inline char *segment_of(const Round *round, int member) {
    return round->executor->reachable[group_rank(round->schedule->group, member)];
}

/* In the segment, of a send buffer. */
static inline int64_t buffer_offset(const Round *round, int64_t buffer) {
    return round->executor->plan.send_offset + buffer * round->buffers->bytes;
}

/* Collective: a round of writes, or of all-to-alls that were only started. Between the first two,
 * no peer touches this rank's memory yet. */
void round_prepare(Round *round, Arrivals arrivals);
void round_announce(Round *round);
void round_end(Round *round);

static inline void round_begin(Round *round, Arrivals arrivals) {
    round_prepare(round, arrivals);
    round_announce(round);
}

/* Before the first write or store to a member. */
void wait_until_ready(Round *round, int member);

/* One turn of a loop that waits for a neighbour's store. False if the transport has failed. */
bool keep_waiting(Round *round);

/* A delivery's `poll`. */
void poll_in_turn(Round *round);

#endif
