#include "engine/choice.h"

#include "engine/vector/vector.h"

#include <math.h>

/* PORTABLE_VECTORS builds every width from whatever instructions there are, for testing. */
#if defined(__x86_64__) || defined(PORTABLE_VECTORS)
#define WIDE(name) &name
#else
#define WIDE(name) 0
#endif

/* A test build leaves out what its CPU cannot run, as those kernels are the slowest to compile. */
#ifdef NO_AVX512
#define WIDEST(name) 0
#else
#define WIDEST(name) WIDE(name)
#endif

int widest_vector_bits(void) {
#if defined(PORTABLE_VECTORS)
    return 512;
#elif defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return 128;
    return __builtin_cpu_supports("avx512f") ? 512 : 256;
#else
    return 128;
#endif
}

static const VectorKernels *kernels_for(int bits, Precision precision) {
    static const VectorKernels *const kernels[2][3] = {
        {&kernels_128_single, WIDE(kernels_256_single), WIDEST(kernels_512_single)},
        {&kernels_128_double, WIDE(kernels_256_double), WIDEST(kernels_512_double)},
    };
    return kernels[precision][bits / 256];
}

int vector_bits_serving(int bits, FftShape shape) {
    for (; bits >= 128; bits /= 2)
        if (kernels_for(bits, shape.element.precision)->serves(shape))
            return bits;
    return 0;
}

bool single_precision_is_built(void) {
#ifdef HAVE_FFTW_SINGLE
    return true;
#else
    return false;
#endif
}

Fft *fft_create(EngineChoice choice, FftShape shape) {
    int bits = choice.kind == ENGINE_VECTOR ? vector_bits_serving(choice.vector_bits, shape) : 0;
    if (bits)
        return kernels_for(bits, shape.element.precision)->create(shape);
#ifdef HAVE_FFTW_SINGLE
    if (shape.element.precision == PRECISION_SINGLE)
        return fftw_engine_single(shape);
#endif
    return fftw_engine_double(shape);
}

double measure_peak_flops(Precision precision) {
    double best = 0;
    for (int trial = 0; trial < 5; trial++)
        best = fmax(best, kernels_for(widest_vector_bits(), precision)->peak_flops());
    return best;
}
