/* Tells Make what to call the back end for an MPI. */
#include "shim/mpi_name.h"

#include <mpi.h>

int main(void) {
    return puts(mpi_name(MPI_Get_library_version).text) < 0;
}
