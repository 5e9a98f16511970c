/* What the two-sided and the RMA transport have in common. */
#ifndef FTBENCH_MPI_RUNTIME_H
#define FTBENCH_MPI_RUNTIME_H

#include "transport.h"

#include <mpi.h>

/* MPI counts are ints, so longer transfers are split. Tests lower this to reach that code. */
#ifndef LARGEST_COUNT
#define LARGEST_COUNT 0x7FFF0000
#endif

/* Initialises MPI, so that any later failure ends the job with STATUS_RUNTIME. */
void runtime_start(int *argc, char ***argv, bool threads, Error *error);
__attribute__((noreturn)) void runtime_stop(int status);
__attribute__((noreturn)) void runtime_fail(int code);

TransportInfo runtime_describe(const char *name);
void runtime_reduce(void *values, int count, Reduction reduction);
MPI_Request *null_requests(int count);

#endif
