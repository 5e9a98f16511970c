#ifndef FTBENCH_DROPIN_LOADER_H
#define FTBENCH_DROPIN_LOADER_H

#include "../interface.h"

/* The back end for the program's MPI, which the first request loads. NULL if there is none. */
const Backend *backend_for(const Request *request);

/* NULL until then too. */
const Backend *loaded_backend(void);

/* For a planner of FFTW's, the communicator that a Fortran handle stands for. */
AnyComm comm_from_fortran(const void *planner, int handle);

#endif
