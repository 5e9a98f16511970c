#ifndef FTBENCH_MPI_RMA_H
#define FTBENCH_MPI_RMA_H

#include "collective.h"
#include "window.h"

struct Transport {
    Window window;
    MPI_Request *puts;
    int slots;
    Collectives collectives;
};

#endif
