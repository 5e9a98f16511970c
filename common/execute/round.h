/* One redistribution under way, and the ways to deliver its messages. */
#ifndef FTBENCH_ROUND_H
#define FTBENCH_ROUND_H

#include "execute/executor.h"

typedef struct {
    Executor *executor;
    const Redistribution *redistribution;
    Cursor arrivals;
    int64_t placed, sent; /* messages that went through the ring */
    int64_t steps;        /* since the last progress call */
} Round;

/* Where a message's rows are to be computed. */
typedef struct {
    char *address;
    bool to_send; /* else they are in place, or wait there for the end of the round */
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
    void (*end)(Round *round);
} Delivery;

extern const Delivery exchange_delivery;
extern const Delivery overlapped_delivery; /* slabs and pencils, which differ in their plan only */

/* A member's landing array, if this rank is to store into it; else NULL. */
static inline char *reachable_array(const Round *round, int member) {
    const Redistribution *redistribution = round->redistribution;
    char *segment = round->executor->reachable[group_rank(redistribution->group, member)];
    return segment ? segment + redistribution->landing_array : NULL;
}

#endif
