/* FFTW's MPI transform with measured plans, out of place and in place. */
#include "contender.h"

#ifdef HAVE_FFTW_MPI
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

Contender *fftw_mpi_contender(const Problem *problem, int way, bool on_drop_in, Error *error) {
    if (way > 1 || problem->arrangement == BRICKS)
        return NULL;
    if (on_drop_in && !is_preloaded()) {
        fail(error, FTB_BAD_OPTION, "drop-in needs libftbench-fftw3-mpi.so in LD_PRELOAD");
        return NULL;
    }
    setenv("FTBENCH_OPTIONS", on_drop_in ? "" : "transport=fftw", true);
    fftw_mpi_init();
    const int64_t *n = problem->grid.n;
    int64_t width = problem->real ? n[X] / 2 + 1 : n[X];
    ptrdiff_t planes = 0;
    ptrdiff_t first = 0;
    fftw_mpi_local_size_3d(n[Z], n[Y], width, MPI_COMM_WORLD, &planes, &first);
    int64_t pitch = problem->real ? 2 * width : width;
    fftw_complex *field = (fftw_complex *)problem->field;
    fftw_complex *spectrum = way ? field : (fftw_complex *)problem->spectrum;
    bool transposed = problem->arrangement == TRANSPOSED;
    unsigned out = FFTW_MEASURE | FFTW_DESTROY_INPUT | (transposed ? FFTW_MPI_TRANSPOSED_OUT : 0);
    unsigned in = FFTW_MEASURE | FFTW_DESTROY_INPUT | (transposed ? FFTW_MPI_TRANSPOSED_IN : 0);
    Fftw *fftw = allocate(1, sizeof *fftw);
    fftw->contender = (Contender){forward,
                                  backward,
                                  destroy,
                                  {{0, 0, first}, {n[X], n[Y], planes}, {1, pitch, pitch * n[Y]}},
                                  problem->rank == 0 ? (double *)spectrum : NULL};
    if (problem->real) {
        fftw->forward = fftw_mpi_plan_dft_r2c_3d(n[Z], n[Y], n[X], problem->field, spectrum,
                                                 MPI_COMM_WORLD, out);
        fftw->backward = fftw_mpi_plan_dft_c2r_3d(n[Z], n[Y], n[X], spectrum, problem->field,
                                                  MPI_COMM_WORLD, in);
    } else {
        fftw->forward = fftw_mpi_plan_dft_3d(n[Z], n[Y], n[X], field, spectrum, MPI_COMM_WORLD,
                                             FFTW_FORWARD, out);
        fftw->backward = fftw_mpi_plan_dft_3d(n[Z], n[Y], n[X], spectrum, field, MPI_COMM_WORLD,
                                              FFTW_BACKWARD, in);
    }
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
