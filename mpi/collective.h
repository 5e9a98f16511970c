/* MPI's own all-to-alls, on the communicator of a group. */
#ifndef FTBENCH_COLLECTIVE_H
#define FTBENCH_COLLECTIVE_H

#include "base/memory.h"
#include "ranks.h"

/* What one key's all-to-all needs for as long as it may run. Open MPI 4 does not keep a persistent
 * one's types itself. */
typedef struct {
    MPI_Request request; /* if it is persistent */
    MPI_Datatype out, in;
} Prepared;

/* Start from zeros. */
typedef struct {
    int *counts; /* by key, and one more for blocking calls: the four arrays of MPI_Alltoallv */
    Prepared *prepared; /* by key */
    int keys, epoch;
} Collectives;

/* The caller checks the allocations, and frees them after collectives_forget. */
void collectives_create(Collectives *collectives, Allocations *allocations, int ranks, int keys);
void collectives_forget(Collectives *collectives);

void collective_run(Collectives *collectives, Ranks *ranks, char *segment,
                    const AllToAll *exchange);

/* The request may be a persistent one, which the caller waits for but does not free. */
MPI_Request collective_start(Collectives *collectives, Ranks *ranks, char *segment,
                             const AllToAll *exchange);

#endif
