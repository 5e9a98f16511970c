/* MPI's own all-to-all, on the communicator of a group. */
#ifndef FTBENCH_MPI_COLLECTIVE_H
#define FTBENCH_MPI_COLLECTIVE_H

#include "runtime.h"

/* A process grid has two kinds of group. Start from zeros. */
typedef struct {
    struct {
        int stride, size;
        MPI_Comm communicator;
    } kinds[2];
} Collectives;

/* Collective over the job, when the process grid is new. */
MPI_Comm communicator_of(Collectives *collectives, Group group);

/* The arrays must not exceed LARGEST_COUNT units. */
void library_all_to_all(Collectives *collectives, char *segment, const AllToAll *exchange);

#endif
