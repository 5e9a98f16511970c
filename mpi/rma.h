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
    MPI_Request idle; /* see `rma_poll` */
    bool has_thread;  /* a second one, which polls */
    Holdings holdings;
} Rma;

/* Enters the progress engine, which incoming puts need though nothing of ours is pending. Testing a
 * request that stays open always does. Over UCX, Open MPI's probes do only once in 100 calls. */
static inline int rma_poll(Rma *t) {
    int finished = 0;
    return MPI_Test(&t->idle, &finished, MPI_STATUS_IGNORE);
}

#endif
