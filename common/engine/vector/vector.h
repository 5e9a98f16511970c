#ifndef FTBENCH_VECTOR_H
#define FTBENCH_VECTOR_H

#include "engine/fft.h"

/* Powers of two from these lengths up. Shorter ones cannot fill two stages, or a cache line. */
enum { SHORTEST_VECTOR_COLUMN = 32, SHORTEST_VECTOR_ROW = 64 };

typedef struct {
    Fft *(*create)(FftShape shape);
    double (*peak_flops)(void); /* measures this core, at this width and precision */
} VectorKernels;

extern const VectorKernels kernels_128_double, kernels_256_double, kernels_512_double;
extern const VectorKernels kernels_128_single, kernels_256_single, kernels_512_single;

#endif
