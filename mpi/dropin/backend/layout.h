/* FFTW's layout rules, in the terms of libftbench. The two plans of a pair become the two
 * directions of one of its plans. The field is the forward one's input. */
#ifndef FTBENCH_DROPIN_LAYOUT_H
#define FTBENCH_DROPIN_LAYOUT_H

#include "../interface.h"
#include "ftbench.h"

#include <fftw3.h>

/* The same on all ranks, and for the two plans of a pair. It has no padding, so memcmp compares. */
typedef struct {
    int64_t dimensions, n[3]; /* slowest first, as the field is stored */
    int64_t field_block, spectrum_block;
    int64_t is_transposed; /* the spectrum has the field's first two axes swapped */
    int64_t is_real;       /* the field */
    int64_t kinds[3]; /* of the forward transform, as LineKinds. A transpose has no transform */
    /* Of a transpose: the side's axis that is split is its faster one. */
    int64_t turns_field, turns_spectrum;
    int64_t components;
    int64_t real_bytes;
    int64_t threads;
} FftwLayout;

bool is_backward(const Request *request);

/* Returns why the library's own kernels cannot give FFTW's arrays byte for byte, or NULL. */
const char *layout_read(FftwLayout *layout, const Request *request, int ranks);

/* Returns why the library might be slower than FFTW, or NULL. */
const char *doubt_about_speed(const FftwLayout *layout, int ranks);

/* What the library is given on one rank. */
typedef struct {
    int64_t sizes[3];
    char kinds[32];
    ftb_box field, spectrum;
    int64_t field_bytes, spectrum_bytes;
} Problem;

Problem problem_of(const FftwLayout *layout, int rank);

#endif
