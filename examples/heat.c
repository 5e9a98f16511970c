/* A plain FFTW-MPI program, to try the drop-in on. It diffuses a wave on a periodic cube, and
 * compares the result with the exact one.
 *
 *     mpicc -O2 heat.c -lfftw3_mpi -lfftw3 -lm -o heat
 *     mpirun -np 2 ./heat 128 20
 */
#include <fftw3-mpi.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double step_time = 0.001;

static double wave(ptrdiff_t n, ptrdiff_t i, ptrdiff_t j, ptrdiff_t k) {
    return cos(2 * acos(-1) * (double)(i + 2 * j + 3 * k) / (double)n);
}

static void diffuse(fftw_complex *modes, ptrdiff_t n, ptrdiff_t first, ptrdiff_t count) {
    double *decay = fftw_alloc_real((size_t)n);
    for (ptrdiff_t i = 0; i < n; i++)
        decay[i] = exp(-step_time * pow((double)(i > n / 2 ? i - n : i), 2)) / (double)n;
    for (ptrdiff_t j = first; j < first + count; j++)
        for (ptrdiff_t i = 0; i < n; i++)
            for (ptrdiff_t k = 0; k <= n / 2; k++, modes++) {
                (*modes)[0] *= decay[j] * decay[i] * decay[k];
                (*modes)[1] *= decay[j] * decay[i] * decay[k];
            }
    fftw_free(decay);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    fftw_mpi_init();
    ptrdiff_t n = argc > 1 ? strtol(argv[1], NULL, 10) : 128;
    long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 20;
    if (n < 8 || steps < 1) {
        fprintf(stderr, "usage: heat [POINTS, from 8 up] [STEPS]\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    ptrdiff_t half = n / 2 + 1, planes, first_plane, columns, first_column;
    fftw_complex *modes = fftw_alloc_complex((size_t)fftw_mpi_local_size_3d_transposed(
        n, n, half, MPI_COMM_WORLD, &planes, &first_plane, &columns, &first_column));
    double *u = (double *)modes;
    fftw_plan forward = fftw_mpi_plan_dft_r2c_3d(n, n, n, u, modes, MPI_COMM_WORLD,
                                                 FFTW_MEASURE | FFTW_MPI_TRANSPOSED_OUT);
    fftw_plan backward = fftw_mpi_plan_dft_c2r_3d(n, n, n, modes, u, MPI_COMM_WORLD,
                                                  FFTW_MEASURE | FFTW_MPI_TRANSPOSED_IN);
    for (ptrdiff_t row = 0; row < planes * n; row++)
        for (ptrdiff_t k = 0; k < n; k++)
            u[row * 2 * half + k] = wave(n, first_plane + row / n, row % n, k);

    for (long step = 0; step < steps; step++) {
        fftw_execute(forward);
        diffuse(modes, n, first_column, columns);
        fftw_execute(backward);
    }

    double left = exp(-14 * step_time * (double)steps);
    int is_right = 1;
    for (ptrdiff_t row = 0; row < planes * n; row++)
        for (ptrdiff_t k = 0; k < n; k++)
            is_right &= fabs(u[row * 2 * half + k] -
                             left * wave(n, first_plane + row / n, row % n, k)) < 1e-10;
    MPI_Allreduce(MPI_IN_PLACE, &is_right, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        printf("After %ld steps the wave is %s.\n", steps, is_right ? "right" : "WRONG");
    fftw_destroy_plan(forward);
    fftw_destroy_plan(backward);
    fftw_free(modes);
    MPI_Finalize();
    return !is_right;
}
