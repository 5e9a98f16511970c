/* Weighted sums of a field, with weights w(x) w(y) w(z).
 *
 * The decay acts on each axis alone, so such a sum of the field at iteration t equals a sum of the
 * *input* whose weights have been diffused instead. That gives the right answer from the generator
 * and direct 1D sums, with no FFT and no redistribution. */
#ifndef FTBENCH_PROJECTION_H
#define FTBENCH_PROJECTION_H

#include "nas/field.h"

typedef struct {
    Complex *along[AXES];
} Weights;

/* Of modulus 1 and pseudo-random phase: every element counts alike, and so does its place. */
Weights weights_everywhere(Grid grid);
Weights weights_at_point(Grid grid, const int64_t point[AXES]);
void weights_diffuse(Weights *weights, Grid grid, int64_t iteration);
void weights_destroy(Weights *weights);

/* This rank's terms of `count` sums, in one sweep over the field. */
void project(const Field *field, const Weights *weights, int count, Complex *sums);

/* The generated input, shared out like `field`. */
Field input_field(const Field *field);

#endif
