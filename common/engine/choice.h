/* Which engine does which FFT. */
#ifndef FTBENCH_CHOICE_H
#define FTBENCH_CHOICE_H

#include "engine/fft.h"

typedef enum { ENGINE_FFTW, ENGINE_VECTOR } EngineKind;

typedef struct {
    EngineKind kind;
    int vector_bits;
} EngineChoice;

/* Found at run time, so that a program built on a login node suits the compute nodes. */
int widest_vector_bits(void);

/* The widest vectors up to `bits` that can do the FFT, or 0. Short rows cannot fill wide ones. */
int vector_bits_serving(int bits, FftShape shape);

static inline bool vector_engine_serves(FftShape shape) {
    return vector_bits_serving(128, shape) != 0;
}

bool single_precision_is_built(void);

/* FFTW does the lengths that the vector engine cannot. */
Fft *fft_create(EngineChoice choice, FftShape shape);

/* Of one core, with its widest vectors. */
double measure_peak_flops(Precision precision);

#endif
