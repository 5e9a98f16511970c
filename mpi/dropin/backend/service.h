/* One of the program's plans, as the library carries it out. */
#ifndef FTBENCH_DROPIN_SERVICE_H
#define FTBENCH_DROPIN_SERVICE_H

#include "pool.h"

typedef struct {
    Pool *pool;     /* NULL if the plan is left to FFTW */
    MPI_Comm turns; /* if the pool orders turns */
    FftwLayout layout;
    bool is_backward;
    Arrays arrays;
    SpawnLoop spawn_loop;
} Service;

static inline MPI_Comm comm_of(const Request *request) {
    return (MPI_Comm)request->comm; // NOLINT(performance-no-int-to-ptr)
}

/* Collective. Decides alike on all ranks whether to serve the request. `outcome` is for
 * `announce`, and may come with an error of this rank's. */
Service service_open(const Request *request, Error *outcome);

/* Collective. False on all ranks if FFTW must do the transform after all. */
bool service_run(const Service *service, Arrays arrays);

/* Waits for no other rank. */
void service_close(Service *service);

#endif
