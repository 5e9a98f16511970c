/* FFTW's MPI transform with measured plans, out of place and in place. */
#include "contender.h"

#ifdef HAVE_FFTW_MPI
#include "base/integers.h"
#include "runtime/allocate.h"

#include <fftw3-mpi.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Contender contender;
    fftw_plan forward, backward;
} Fftw;

static void forward(Contender *contender) {
    fftw_execute(((Fftw *)contender)->forward);
}

static void backward(Contender *contender) {
    fftw_execute(((Fftw *)contender)->backward);
}

static void destroy(Contender *contender) {
    fftw_destroy_plan(((Fftw *)contender)->forward);
    fftw_destroy_plan(((Fftw *)contender)->backward);
    free(contender);
}

/* The widest that the names of its codelets show. */
static void name_vectors(Fftw *fftw) {
    static const char *const sets[] = {"avx512", "avx2", "avx", "sse2", "sve", "neon", "vsx"};
    char *plan = fftw_sprint_plan(fftw->forward);
    const char *found = "none";
    for (size_t i = sizeof sets / sizeof *sets; plan && i-- > 0;)
        found = strstr(plan, sets[i]) ? sets[i] : found;
    snprintf(fftw->contender.vectors, sizeof fftw->contender.vectors, "%s, of %s", found,
             fftw_version);
    free(plan);
}

static bool is_preloaded(void) {
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded && strstr(preloaded, "libftbench-fftw3-mpi.so");
}

static fftw_plan plan_one(const Problem *problem, double *spectrum, bool forward) {
    static const fftw_r2r_kind kinds[] = {
        [COSINE_1] = FFTW_REDFT00, [COSINE_2] = FFTW_REDFT10, [COSINE_3] = FFTW_REDFT01,
        [COSINE_4] = FFTW_REDFT11, [SINE_1] = FFTW_RODFT00,   [SINE_2] = FFTW_RODFT10,
        [SINE_3] = FFTW_RODFT01,   [SINE_4] = FFTW_RODFT11};
    int dimensions = dimensions_of(problem);
    const ptrdiff_t *n = (ptrdiff_t[]){problem->grid.n[Z], problem->grid.n[Y], problem->grid.n[X]} +
                         (AXES - dimensions);
    int many = problem->components;
    void *in = forward ? problem->field : spectrum;
    void *out = forward ? spectrum : problem->field;
    unsigned flags = FFTW_MEASURE | FFTW_DESTROY_INPUT;
    if (problem->kind == UNTOUCHED)
        return fftw_mpi_plan_many_transpose(n[!forward], n[forward], many, 0, 0, in, out,
                                            MPI_COMM_WORLD, flags);
    if (problem->arrangement == TRANSPOSED)
        flags |= forward ? FFTW_MPI_TRANSPOSED_OUT : FFTW_MPI_TRANSPOSED_IN;
    if (problem->kind != FOURIER) {
        fftw_r2r_kind kind = kinds[forward ? problem->kind : inverse_kind(problem->kind)];
        return fftw_mpi_plan_many_r2r(dimensions, n, many, 0, 0, in, out, MPI_COMM_WORLD,
                                      (fftw_r2r_kind[]){kind, kind, kind}, flags);
    }
    if (!problem->real)
        return fftw_mpi_plan_many_dft(dimensions, n, many, 0, 0, in, out, MPI_COMM_WORLD,
                                      forward ? FFTW_FORWARD : FFTW_BACKWARD, flags);
    return forward ? fftw_mpi_plan_many_dft_r2c(dimensions, n, many, 0, 0, in, out, MPI_COMM_WORLD,
                                                flags)
                   : fftw_mpi_plan_many_dft_c2r(dimensions, n, many, 0, 0, in, out, MPI_COMM_WORLD,
                                                flags);
}

/* FFTW's blocks of the slowest axis, with real rows padded to those of the spectrum. */
static ftb_box field_box(const Problem *problem) {
    const int64_t *n = problem->grid.n;
    int slowest = dimensions_of(problem) - 1;
    int64_t block = ceil_div(n[slowest], problem->ranks);
    int64_t pitch = problem->components *
                    (problem->real && problem->kind == FOURIER ? 2 * width_of(problem) : n[X]);
    ftb_box box = {.count = {n[X], n[Y], n[Z]},
                   .stride = {problem->components, pitch, pitch * n[Y]}};
    box.start[slowest] = min64(n[slowest], block * problem->rank);
    box.count[slowest] = min64(block, n[slowest] - box.start[slowest]);
    return box;
}

static bool use_threads(int threads) {
#ifdef HAVE_FFTW_THREADS
    fftw_init_threads();
    fftw_plan_with_nthreads(threads);
    return true;
#else
    return threads == 1;
#endif
}

Contender *fftw_mpi_contender(const Problem *problem, int way, bool on_drop_in, Error *error) {
    if (!use_threads(problem->threads) || way > 1 || problem->arrangement == BRICKS)
        return NULL;
    if (on_drop_in && !is_preloaded()) {
        fail(error, FTB_BAD_OPTION, "drop-in needs libftbench-fftw3-mpi.so in LD_PRELOAD");
        return NULL;
    }
    setenv("FTBENCH_OPTIONS", on_drop_in ? "transport=mpi" : "transport=fftw", true);
    fftw_mpi_init();
    double *spectrum = way ? problem->field : problem->spectrum;
    Fftw *fftw = allocate(1, sizeof *fftw);
    fftw->contender = (Contender){forward, backward, destroy, field_box(problem),
                                  problem->rank == 0 ? spectrum : NULL};
    fftw->forward = plan_one(problem, spectrum, true);
    fftw->backward = plan_one(problem, spectrum, false);
    if (!fftw->forward || !fftw->backward) {
        destroy(&fftw->contender);
        return NULL;
    }
    snprintf(fftw->contender.setting, sizeof fftw->contender.setting, "%s place",
             way ? "in" : "out of");
    if (!on_drop_in)
        name_vectors(fftw);
    return &fftw->contender;
}

#else

Contender *fftw_mpi_contender(const Problem *problem, int way, bool on_drop_in, Error *error) {
    (void)problem, (void)way, (void)on_drop_in, (void)error;
    return NULL;
}

#endif
