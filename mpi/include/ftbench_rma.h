/* libftbench on one-sided MPI. */
#ifndef FTBENCH_RMA_H
#define FTBENCH_RMA_H

#include "ftbench.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Collective over `comm`, of which the plan keeps a copy. `sizes` are nx, ny and nz. On failure
 * *plan is NULL. Memory that is handed over goes to MPI_Win_create, and takes no direct stores.
 * MPI's own errors go to the handler of `comm`. */
ftb_status ftb_plan_rma(ftb_plan **plan, MPI_Comm comm, const int64_t sizes[3],
                        ftb_options *options);

/* The same with a Fortran handle, which is what bindings have. */
ftb_status ftb_plan_rma_f(ftb_plan **plan, MPI_Fint comm, const int64_t sizes[3],
                          ftb_options *options);

#ifdef __cplusplus
}
#endif

#endif
