#ifndef FTBENCH_GASNET_ENDPOINT_H
#define FTBENCH_GASNET_ENDPOINT_H

#include <gasnetex.h>

#include <gasnet_tools.h>

#include "transport.h"

/* A slot is reused as soon as its source is, so its last two puts may still be on their way. */
typedef struct {
    gex_Event_t source, delivery, earlier_delivery;
} Slot;

struct Transport {
    gex_TM_t team;
    char **remote; /* by rank: its segment, at its own address */
    char **mapped; /* by rank: the same at an address of ours, or NULL */
    Slot *slots;
    int slot_count;
};

#endif
