/* The element type of an engine's source file. */
#ifndef FTBENCH_REAL_H
#define FTBENCH_REAL_H

typedef double Real;
#define FFTW(name) fftw_##name
#define IN_PRECISION(name) name##_double

#define ELEMENT_BYTES ((int64_t)(2 * sizeof(Real)))

#endif
