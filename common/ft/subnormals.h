#ifndef FTBENCH_SUBNORMALS_H
#define FTBENCH_SUBNORMALS_H

#include <stdint.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

/* For this thread, whose mode the library's threads take on. Late decay factors underflow, and some
 * CPUs would slow down on them. */
static inline void flush_subnormals_to_zero(void) {
#if defined(__SSE2__)
    _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#elif defined(__aarch64__)
    uint64_t control = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | UINT64_C(1) << 24));
#endif
}

#endif
