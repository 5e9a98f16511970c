/* A library under test. It transforms dense arrays of doubles forward and back, on all ranks. */
#ifndef FTBENCH_LIBRARY_CONTENDER_H
#define FTBENCH_LIBRARY_CONTENDER_H

#include "base/error.h"
#include "geometry/grid.h"
#include "geometry/line.h"

typedef enum { TRANSPOSED, NATURAL, BRICKS } Arrangement;

typedef struct {
    Grid grid;
    bool real;
    LineKind kind; /* along every axis. Without one, it is a transpose */
    int components, threads;
    Arrangement arrangement;
    int rank, ranks;
    /* Room for any contender's field and spectrum. All share it, so none has better pages. */
    double *field, *spectrum;
} Problem;

static inline int dimensions_of(const Problem *problem) {
    return problem->grid.n[Z] == 1 ? 2 : 3;
}

/* Of the spectrum. */
static inline int64_t width_of(const Problem *problem) {
    return problem->real && problem->kind == FOURIER ? problem->grid.n[X] / 2 + 1
                                                     : problem->grid.n[X];
}

/* With dense strides. Bricks are cut along x first, then y and z, so that none is a slab of the
 * kind that a library would choose. */
ftb_box box_for(const Problem *problem, bool of_spectrum);

typedef struct Contender Contender;
struct Contender {
    void (*forward)(Contender *contender);
    void (*backward)(Contender *contender);
    void (*destroy)(Contender *contender);
    ftb_box field;
    const double *mode_0; /* after `forward`, or NULL on the ranks that do not hold it */
    char setting[96];     /* which of its ways this is */
    char vectors[96];     /* the instructions that it computes with */
    int64_t bytes_sent;   /* by this rank in its last pair, if it can tell */
};

/* A peer has several ways, from 0 up. Past the last, and if it is not built or cannot do the
 * problem, the result is NULL. */
Contender *heffte_contender(const Problem *problem, int way);

/* The same calls go to FFTW itself or to the drop-in, which must then be preloaded. */
Contender *fftw_mpi_contender(const Problem *problem, int way, bool on_drop_in, Error *error);

/* `settings` is as in ",algorithm=pencils,pad=8". */
Contender *ftbench_contender(const Problem *problem, const char *settings, Error *error);

#endif
