/* Prints how many CPUs it may use, once it has run a plan of FFTW-MPI. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fftw3-mpi.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

enum { LENGTH = 16 };

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    fftw_mpi_init();
    ptrdiff_t planes, first;
    ptrdiff_t count =
        fftw_mpi_local_size_3d(LENGTH, LENGTH, LENGTH, MPI_COMM_WORLD, &planes, &first);
    fftw_complex *data = fftw_alloc_complex(count);
    fftw_plan plan = fftw_mpi_plan_dft_3d(LENGTH, LENGTH, LENGTH, data, data, MPI_COMM_WORLD,
                                          FFTW_FORWARD, FFTW_ESTIMATE);
    memset(data, 0, count * sizeof *data);
    fftw_execute(plan);
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    printf("on %d CPUs\n", CPU_COUNT(&cpus));
    fftw_destroy_plan(plan);
    fftw_free(data);
    return MPI_Finalize();
}
