/* Times a forward and backward pair on a cube, with this library and with FFTW's MPI transform, in
 * turn. Both work out of place on the program's own arrays, and leave the spectrum transposed.
 *
 *   cc -O2 timing.c $(pkg-config --cflags --libs ftbench-mpi) -lfftw3_mpi -lfftw3 -lm
 *   mpirun -np 2 ./a.out 512 real [OPTION VALUE]... */
#include <ftbench_mpi.h>

#include <fftw3-mpi.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 7 };

typedef struct {
    ftb_plan *plan; /* NULL for FFTW */
    fftw_plan forward, backward;
    double *field, *spectrum;
    int64_t rows, pitch, width; /* of the field, in doubles */
    double seconds[ROUNDS], error;
} Contender;

static Contender ours(int64_t n, bool real, char **words) {
    ftb_options *options = ftb_options_create(FTB_VERSION);
    ftb_options_set(options, "type", real ? "real" : "complex");
    for (; words[0] && words[1]; words += 2)
        ftb_options_set(options, words[0], words[1]);
    ftb_plan *plan = NULL;
    if (ftb_plan_mpi(&plan, MPI_COMM_WORLD, (int64_t[]){n, n, n}, options) != FTB_OK) {
        fprintf(stderr, "%s\n", ftb_options_error(options));
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    ftb_options_destroy(options);
    ftb_box box = ftb_field_box(plan);
    return (Contender){.plan = plan,
                       .field = ftb_allocate(plan),
                       .spectrum = ftb_allocate(plan),
                       .rows = box.count[1] * box.count[2],
                       .pitch = box.stride[1] * (real ? 1 : 2),
                       .width = n * (real ? 1 : 2)};
}

/* Its arrays come from the same allocator, so that both get huge pages. */
static Contender fftw(int64_t n, bool real, const ftb_plan *allocator) {
    ptrdiff_t planes[2];
    ptrdiff_t first[2];
    ptrdiff_t width = real ? n / 2 + 1 : n;
    ptrdiff_t elements = fftw_mpi_local_size_3d_transposed(n, n, width, MPI_COMM_WORLD, planes,
                                                           first, planes + 1, first + 1);
    bool fits = elements <= ftb_spectrum_box(allocator).elements;
    Contender c = {.field = fits ? ftb_allocate(allocator) : fftw_alloc_real(2 * (size_t)elements),
                   .spectrum =
                       fits ? ftb_allocate(allocator) : fftw_alloc_real(2 * (size_t)elements),
                   .rows = planes[0] * n,
                   .pitch = 2 * width,
                   .width = n * (real ? 1 : 2)};
    unsigned out = FFTW_MEASURE | FFTW_DESTROY_INPUT | FFTW_MPI_TRANSPOSED_OUT;
    unsigned in = FFTW_MEASURE | FFTW_DESTROY_INPUT | FFTW_MPI_TRANSPOSED_IN;
    fftw_complex *field = (fftw_complex *)c.field;
    fftw_complex *spectrum = (fftw_complex *)c.spectrum;
    c.forward =
        real ? fftw_mpi_plan_dft_r2c_3d(n, n, n, c.field, spectrum, MPI_COMM_WORLD, out)
             : fftw_mpi_plan_dft_3d(n, n, n, field, spectrum, MPI_COMM_WORLD, FFTW_FORWARD, out);
    c.backward =
        real ? fftw_mpi_plan_dft_c2r_3d(n, n, n, spectrum, c.field, MPI_COMM_WORLD, in)
             : fftw_mpi_plan_dft_3d(n, n, n, spectrum, field, MPI_COMM_WORLD, FFTW_BACKWARD, in);
    return c;
}

static double value_at(int64_t row, int64_t i) {
    return (double)((row * 7919 + i * i) % 1009) / 1009;
}

static double time_pair(Contender *c, double points) {
    for (int64_t row = 0; row < c->rows; row++)
        for (int64_t i = 0; i < c->width; i++)
            c->field[row * c->pitch + i] = value_at(row, i);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (c->plan) {
        ftb_forward(c->plan, c->field, c->spectrum);
        ftb_backward(c->plan, c->spectrum, c->field);
    } else {
        fftw_execute(c->forward);
        fftw_execute(c->backward);
    }
    double worst[2] = {MPI_Wtime() - start, c->error};
    for (int64_t row = 0; row < c->rows; row++)
        for (int64_t i = 0; i < c->width; i++) {
            double error = fabs(c->field[row * c->pitch + i] / points - value_at(row, i));
            worst[1] = error <= worst[1] ? worst[1] : isnan(error) ? INFINITY : error;
        }
    MPI_Allreduce(MPI_IN_PLACE, worst, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    c->error = worst[1];
    return worst[0];
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    fftw_mpi_init();
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc < 3 || argc % 2 == 0 ||
        (strcmp(argv[2], "real") != 0 && strcmp(argv[2], "complex") != 0)) {
        fprintf(stderr, "usage: %s POINTS real|complex [OPTION VALUE]...\n", argv[0]);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    int64_t n = strtoll(argv[1], NULL, 10);
    bool real = strcmp(argv[2], "real") == 0;
    Contender both[2] = {ours(n, real, argv + 3)};
    both[1] = fftw(n, real, both[0].plan);
    for (int round = -1; round < ROUNDS; round++) /* the first warms up */
        for (int i = 0; i < 2; i++)
            both[i].seconds[round < 0 ? 0 : round] = time_pair(&both[i], pow((double)n, 3));
    for (Contender *c = both; rank == 0 && c < both + 2; c++) {
        qsort(c->seconds, ROUNDS, sizeof(double), ascending);
        printf("%-10s median %.4f s, from %.4f to %.4f; largest error %.1e\n",
               c->plan ? "libftbench" : "FFTW-MPI", c->seconds[ROUNDS / 2], c->seconds[0],
               c->seconds[ROUNDS - 1], c->error);
    }
    ftb_destroy(both[0].plan);
    MPI_Finalize();
    return both[0].error < 1e-12 && both[1].error < 1e-12 ? 0 : 1;
}
