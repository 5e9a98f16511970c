/* One reshape under way, and the ways to deliver its messages. */
#ifndef FTBENCH_ROUND_H
#define FTBENCH_ROUND_H

#include "execute/executor.h"

enum { ROUND_KEYS = 2 * MOST_STAGES };

typedef struct {
    Executor *executor;
    const Schedule *schedule;
    const Departure *departure;
    int64_t landing; /* the offset of the array that it lands in */
    int key;         /* tells it from the plan's other rounds, and is below ROUND_KEYS */
    bool spare;      /* it lands in a pipeline's spare array */
    Cursor arrivals;
    int64_t placed, sent; /* messages or chunks that went through the ring */
    int ready;            /* neighbours that have finished the chunk that is to be sent next */
    int64_t steps;        /* since the last progress call */
} Round;

/* Where a message's rows are to be computed. */
typedef struct {
    char *address;
    bool to_send; /* else they are in place, or wait there for the rest of their block */
    bool cached;  /* they will be read again soon */
} Placement;

typedef struct {
    void (*begin)(Round *round);
    /* At most `window` messages may be placed and not yet sent. */
    Placement (*place)(Round *round, const Message *message);
    /* Called in the order of placing, as soon as the rows are finished. May be NULL if
     * nothing is placed to be sent. */
    void (*send)(Round *round, const Message *message);
    /* Called after each block of computing. May be NULL. */
    void (*step)(Round *round);
    /* Called when the first `planes` are finished and their stores ordered. May be NULL. */
    void (*planes_done)(Round *round, int64_t planes);
    void (*end)(Round *round);
} Delivery;

extern const Delivery exchange_delivery, chunks_delivery, partitioned_delivery, aggregated_delivery;
extern const Delivery overlapped_delivery; /* slabs and pencils, which differ in their plan only */

/* A member's landing array, if this rank is to store into it; else NULL. */
static inline char *reachable_array(const Round *round, int member) {
    char *segment = round->executor->reachable[group_rank(round->schedule->group, member)];
    return segment ? segment + round->landing : NULL;
}

/* What deliveries share. Collective: a round of writes, or of all-to-alls that were only started.
 */
void round_begin(Round *round, Arrivals arrivals);
void round_end(Round *round);

/* Before the first write or store to a member. */
void wait_until_ready(Round *round, int member);

/* A delivery's `step`. */
void poll_in_turn(Round *round);

/* In the segment, of one buffer of the ring. */
static inline int64_t buffer_offset(const Round *round, int64_t buffer) {
    return round->executor->plan.send_offset + buffer * round->departure->buffer_bytes;
}

#endif
