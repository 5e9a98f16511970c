#include "engine/stores.h"

#include <stdatomic.h>
#include <string.h>

#ifdef __SSE2__
#include <immintrin.h>

void copy_bytes(char *to, const char *from, int64_t bytes, bool stream) {
    int64_t done = 0;
    if (stream && bytes >= 256 && (uintptr_t)to % 16 == 0)
        for (; done + 16 <= bytes; done += 16)
            _mm_stream_si128((__m128i *)(to + done),
                             _mm_loadu_si128((const __m128i *)(from + done)));
    memcpy(to + done, from + done, (size_t)(bytes - done));
}

void fence_streams(void) {
    _mm_sfence();
}

void flush_subnormals_to_zero(void) {
    _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
}

#else

void copy_bytes(char *to, const char *from, int64_t bytes, bool stream) {
    (void)stream;
    memcpy(to, from, (size_t)bytes);
}

void fence_streams(void) {
    atomic_thread_fence(memory_order_release);
}

void flush_subnormals_to_zero(void) {
#ifdef __aarch64__
    uint64_t control = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | UINT64_C(1) << 24));
#endif
}

#endif
