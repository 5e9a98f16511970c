/* FFTW's layout rules, in the terms of libftbench. The field is a backward plan's output, and any
 * other plan's input. */
#ifndef FTBENCH_DROPIN_LAYOUT_H
#define FTBENCH_DROPIN_LAYOUT_H

#include "ftbench.h"
#include "request.h"

/* The same on all ranks, and for the two plans of a pair. It has no padding, so memcmp compares.
 *
 * The library has three axes, so interleaved transforms need more than it can do. FFTW then does
 * their fastest axis, which no rank splits in the field, and the library takes the result as long
 * rows that it leaves alone. */
typedef struct {
    int64_t dimensions, n[3]; /* slowest first, as the field is stored */
    int64_t kinds[3];         /* FFTW's, if there are no complex numbers */
    int64_t howmany;
    int64_t field_block, spectrum_block;
    int64_t is_transposed; /* the spectrum has the field's first two axes swapped */
    int64_t is_halved, is_all_real;
    int64_t real_bytes;
} Layout;

/* Returns why the library cannot do the request, or NULL. */
const char *layout_read(Layout *layout, const Request *request, int real_bytes, int ranks);

static inline bool is_interleaved(const Layout *layout) {
    return layout->howmany > 1;
}

static inline int64_t spectrum_length(const Layout *layout, int64_t dimension) {
    int64_t n = layout->n[dimension];
    return layout->is_halved && dimension == layout->dimensions - 1 ? n / 2 + 1 : n;
}

/* What the library is given on one rank. */
typedef struct {
    int64_t sizes[3];
    ftb_box field, spectrum;
    int64_t field_bytes, spectrum_bytes;
    bool is_real;
    char kinds[16];
} Problem;

Problem problem_of(const Layout *layout, int rank);

/* FFTW's part of interleaved transforms on one rank, as its guru interface takes it. */
typedef struct {
    fftw_iodim64 line, loops[2];
    fftw_r2r_kind kind;
} Rows;

Rows rows_of(const Layout *layout, int rank, bool backward);

#endif
