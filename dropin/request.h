/* What a program has asked one of FFTW's MPI planners for. */
#ifndef FTBENCH_DROPIN_REQUEST_H
#define FTBENCH_DROPIN_REQUEST_H

#include <fftw3-mpi.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { COMPLEX, REAL_TO_COMPLEX, COMPLEX_TO_REAL, REAL_TO_REAL, TRANSPOSE } Family;

/* The arguments of the most general planner of each family. */
typedef struct {
    Family family;
    int dimensions;
    const ptrdiff_t *n; /* slowest first */
    ptrdiff_t howmany, in_block, out_block;
    void *in, *out;
    MPI_Comm comm;
    unsigned flags;
    int sign;
    const fftw_r2r_kind *kinds;
} Request;

static inline bool is_backward(const Request *request) {
    return request->family == COMPLEX_TO_REAL ||
           (request->family == COMPLEX && request->sign == FFTW_BACKWARD);
}

/* A plan that is only to come from wisdom must not take long, or touch its arrays, either. */
static inline bool plans_quickly(const Request *request) {
    return request->flags & (FFTW_ESTIMATE | FFTW_WISDOM_ONLY);
}

#endif
