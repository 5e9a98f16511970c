#ifndef FTBENCH_VECTOR_H
#define FTBENCH_VECTOR_H

#include "engine/fft.h"

typedef struct {
    bool (*serves)(FftShape shape);
    Fft *(*create)(FftShape shape);
    double (*peak_flops)(void); /* measures this core, at this width and precision */
} VectorKernels;

extern const VectorKernels kernels_128_double, kernels_256_double, kernels_512_double;
extern const VectorKernels kernels_128_single, kernels_256_single, kernels_512_single;

#endif
