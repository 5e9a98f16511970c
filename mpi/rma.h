#ifndef FTBENCH_RMA_TRANSPORT_H
#define FTBENCH_RMA_TRANSPORT_H

#include "window.h"

typedef struct {
    int peer;
    int64_t free_after; /* this many flushes of that peer */
} Put;

typedef struct {
    Ranks ranks;
    Window window;
    Put *puts;        /* by slot */
    int64_t *flushes; /* by peer */
    bool has_thread;  /* a second one, which polls */
    Allocations allocations;
} Rma;

#endif
