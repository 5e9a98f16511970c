/* One redistribution under way, and the ways to deliver its messages. */
#ifndef FTBENCH_ROUND_H
#define FTBENCH_ROUND_H

#include "algorithm/meter.h"
#include "plan/plan.h"

static inline Phase pass_phase(const Plan *plan, int pass) {
    return pass == 0                      ? PHASE_FIRST_PASS
           : pass + 1 == plan->pass_count ? PHASE_LAST_PASS
                                          : PHASE_MIDDLE_PASS;
}

typedef struct {
    bool direct, overlap;
    bool stream;  /* rows that are stored in place bypass the cache */
    int64_t poll; /* messages or blocks of computing between progress calls; 0 for none */
} SendSettings;

typedef struct {
    Transport *transport;
    char *segment;
    char *const *reachable; /* by rank: its segment if this rank stores into it, or NULL */
    const Plan *plan;
    const Redistribution *redistribution;
    SendSettings settings;
    Meter *meter;
    const int *node_of; /* by rank */
    Cursor arrivals;
    int64_t placed, sent; /* messages that went through the ring */
    int64_t steps;        /* since the last progress call */
    Block *blocks;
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
    /* Called in the order of placing, as soon as the rows are finished. */
    void (*send)(Round *round, const Message *message);
    /* Called after each block of computing. */
    void (*step)(Round *round);
    void (*end)(Round *round);
} Delivery;

extern const Delivery exchange_delivery;
extern const Delivery overlapped_delivery; /* slabs and pencils, which differ in their plan only */

/* A member's landing array, if this rank is to store into it; else NULL. */
static inline char *reachable_array(const Round *round, int member) {
    const Redistribution *redistribution = round->redistribution;
    char *segment = round->reachable[group_rank(redistribution->group, member)];
    return segment ? segment + redistribution->landing_array : NULL;
}

#endif
