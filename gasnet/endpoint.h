#ifndef FTBENCH_ENDPOINT_H
#define FTBENCH_ENDPOINT_H

#include <gasnetex.h>

#include <gasnet_tools.h>

#include "base/memory.h"
#include "transport/group_barrier.h"
#include "transport/heap.h"

/* A slot is reused as soon as its source is, so its last two puts may still be on their way. */
typedef struct {
    gex_Event_t source, delivery, earlier_delivery;
} Slot;

/* What a rank tells the others, at its own addresses. */
typedef union {
    struct {
        char *segment;
        int64_t *signals_arrived;
        uint64_t handler;
    };
    uint64_t words[3];
} Card;

typedef struct {
    Transport transport;
    gex_TM_t team;
    Card *cards;  /* by rank */
    char *pooled; /* the segment, unless it was handed over */
    Slot *slots;
    int slot_count;
    Allocations allocations;
    int64_t signals_arrived[BARRIER_CHANNELS];
    int64_t signals_taken[BARRIER_CHANNELS];
} Endpoint;

/* Collective. NULL with `error` set, on all ranks. */
Transport *endpoint_open(gex_TM_t team, Error *error);

#endif
