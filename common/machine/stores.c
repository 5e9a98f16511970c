#include "machine/stores.h"

#include "base/integers.h"

#include <stdatomic.h>
#include <string.h>

#ifdef __x86_64__
__attribute__((target("prfchw")))
#endif
void claim_lines(const char *start, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += CACHE_LINE)
        __builtin_prefetch(start + done, 1);
}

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

#else

void copy_bytes(char *to, const char *from, int64_t bytes, bool stream) {
    (void)stream;
    memcpy(to, from, (size_t)bytes);
}

void fence_streams(void) {
    atomic_thread_fence(memory_order_release);
}

#endif
