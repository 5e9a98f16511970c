/* The element type. Make compiles each engine once as it is, and once with SINGLE_PRECISION. */
#ifndef FTBENCH_REAL_H
#define FTBENCH_REAL_H

#ifdef SINGLE_PRECISION
typedef float Real;
#define PRECISION PRECISION_SINGLE
#define REAL_BYTES 4
#define FFTW(name) fftwf_##name
#define IN_PRECISION(name) name##_single
#else
typedef double Real;
#define PRECISION PRECISION_DOUBLE
#define REAL_BYTES 8
#define FFTW(name) fftw_##name
#define IN_PRECISION(name) name##_double
#endif

#define ELEMENT_BYTES ((int64_t)(2 * REAL_BYTES))

#endif
