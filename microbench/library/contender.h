/* A library under test. It transforms dense arrays of doubles forward and back, on all ranks. */
#ifndef FTBENCH_LIBRARY_CONTENDER_H
#define FTBENCH_LIBRARY_CONTENDER_H

#include "base/error.h"
#include "geometry/grid.h"

typedef enum { TRANSPOSED, NATURAL, BRICKS } Arrangement;

typedef struct {
    Grid grid;
    bool real;
    Arrangement arrangement;
    int rank, ranks;
    /* Room for any contender's field and spectrum. All share it, so none has better pages. */
    double *field, *spectrum;
} Problem;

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
