/* Some releases of Open MPI give UCX a worker for one thread only, though threads were to call in
 * turn. A second thread may then corrupt data (ompi#12577). Its OpenSHMEM does the same. */
#ifndef FTBENCH_UCX_THREADS_H
#define FTBENCH_UCX_THREADS_H

#include <stdbool.h>

static inline int open_mpi_release(int major, int minor, int patch) {
    return (major * 1000 + minor) * 1000 + patch;
}

static inline bool ucx_ignores_serialized(int release, bool for_windows) {
    if (release < open_mpi_release(5, 0, 0))
        return release <= open_mpi_release(4, 1, 6);
    return release <= open_mpi_release(5, 0, for_windows ? 9 : 3);
}

#endif
