#ifndef FTBENCH_MPI_RMA_H
#define FTBENCH_MPI_RMA_H

#include "collective.h"
#include "window.h"

typedef struct {
    int peer;
    int64_t free_after; /* this many flushes of that peer */
} Put;

struct Transport {
    Window window;
    Put *puts;        /* by slot */
    int64_t *flushes; /* by peer */
    Collectives collectives;
};

#endif
