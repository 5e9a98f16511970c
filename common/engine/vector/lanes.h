/* Vectors of VECTOR_BITS, in the compiler's own notation, and the shuffles between interleaved
 * complex numbers in memory and a vector each of real and imaginary parts. */
#ifndef FTBENCH_LANES_H
#define FTBENCH_LANES_H

#include "engine/real.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

#define VECTOR_BYTES (VECTOR_BITS / 8)
#define LANES (VECTOR_BYTES / REAL_BYTES)
#define INLINE static inline __attribute__((always_inline))
#define APART static __attribute__((noinline)) /* so that its loops get all the registers */
#define UNROLLED _Pragma("GCC unroll 32")

typedef Real Vector __attribute__((vector_size(VECTOR_BYTES)));

#ifdef SINGLE_PRECISION
typedef int32_t Indices __attribute__((vector_size(VECTOR_BYTES)));
#else
typedef int64_t Indices __attribute__((vector_size(VECTOR_BYTES)));
#endif

/* One element of each of LANES transforms. */
typedef struct {
    Vector re, im;
} Lanes;

/* Two vectors of interleaved complex numbers. */
typedef struct {
    Vector low, high;
} Pair;

#define LANES_2(f, s, i) f(i, s), f((i) + 1, s)
#define LANES_4(f, s, i) LANES_2(f, s, i), LANES_2(f, s, (i) + 2)
#define LANES_8(f, s, i) LANES_4(f, s, i), LANES_4(f, s, (i) + 4)
#if LANES == 2
#define EACH_LANE(f, s) LANES_2(f, s, 0)
#elif LANES == 4
#define EACH_LANE(f, s) LANES_4(f, s, 0)
#elif LANES == 8
#define EACH_LANE(f, s) LANES_8(f, s, 0)
#else
#define EACH_LANE(f, s) LANES_8(f, s, 0), LANES_8(f, s, 8)
#endif

/* Lane i of the result is lane f(i, s) of a and b put end to end. */
#ifdef __clang__
#define SHUFFLE(a, b, f, s) __builtin_shufflevector(a, b, EACH_LANE(f, s))
#else
#define SHUFFLE(a, b, f, s) __builtin_shuffle(a, b, (Indices){EACH_LANE(f, s)})
#endif

/* Shuffles are cheapest inside 128 bits, and the order of the lanes matters to no one. */
enum { PART = 16 / REAL_BYTES, HALF_PART = PART / 2 };
#define UNZIP(i, odd)                                                                              \
    ((i) / PART * PART + (i) % HALF_PART * 2 + (odd) + (i) % PART / HALF_PART * LANES)
#define ZIP(i, half) ((i) / PART * PART + (i) % PART / 2 + (half)*HALF_PART + (i) % 2 * LANES)

INLINE Lanes unzip(Pair pair) {
    return (Lanes){SHUFFLE(pair.low, pair.high, UNZIP, 0), SHUFFLE(pair.low, pair.high, UNZIP, 1)};
}

INLINE Pair zip(Lanes x) {
    return (Pair){SHUFFLE(x.re, x.im, ZIP, 0), SHUFFLE(x.re, x.im, ZIP, 1)};
}

/* Which of LANES consecutive numbers `unzip` puts into a lane. */
#define ELEMENT_IN(lane) (UNZIP(lane, 0) / 2)

/* Inside 128 bits, two vectors swap blocks. Across them, one gets the even parts and the other the
 * odd ones. Either is one instruction, which needs no copy of its input. */
#define ACROSS(i, odd) (((i) / PART * 2 + (odd)) * PART + (i) % PART)
#define KEEP_LOW(i, block)                                                                         \
    ((block) >= PART ? ACROSS(i, 0) : (i) & (block) ? LANES + (i) - (block) : (i))
#define KEEP_HIGH(i, block)                                                                        \
    ((block) >= PART ? ACROSS(i, 1) : (i) & (block) ? LANES + (i) : (i) + (block))
#define SWAP_BLOCKS(v, block)                                                                      \
    UNROLLED for (int i = 0; i < LANES; i++) if (!(i & (block))) {                                 \
        Vector low = SHUFFLE((v)[i], (v)[i + (block)], KEEP_LOW, block);                           \
        (v)[i + (block)] = SHUFFLE((v)[i], (v)[i + (block)], KEEP_HIGH, block);                    \
        (v)[i] = low;                                                                              \
    }

INLINE void transpose(Vector square[LANES]) {
    SWAP_BLOCKS(square, 1)
#if LANES > 2
    SWAP_BLOCKS(square, 2)
#endif
#if LANES > 4
    SWAP_BLOCKS(square, 4)
#endif
#if LANES > 8
    SWAP_BLOCKS(square, 8)
#endif
}

/* In the order of `unzip` too, the last lane holds the last number, and so on. */
#define MIRROR(i, unused) (LANES - 1 - (i))
INLINE Lanes reversed(Lanes x) {
    return (Lanes){SHUFFLE(x.re, x.re, MIRROR, 0), SHUFFLE(x.im, x.im, MIRROR, 0)};
}

INLINE Vector load(const char *from) {
    Vector vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

INLINE Lanes load_lanes(const char *from) {
    return unzip((Pair){load(from), load(from + VECTOR_BYTES)});
}

/* A streamed store must be aligned. */
INLINE void store(char *to, Vector vector, bool stream) {
    if (!stream)
        memcpy(to, &vector, sizeof vector);
    else
#if VECTOR_BITS == 512 && defined(__AVX512F__)
        _mm512_stream_pd((double *)to, (__m512d)vector);
#elif VECTOR_BITS == 256 && defined(__AVX__)
        _mm256_stream_pd((double *)to, (__m256d)vector);
#elif VECTOR_BITS == 128 && defined(__SSE2__)
        _mm_stream_pd((double *)to, (__m128d)vector);
#else
        *(Vector *)to = vector;
#endif
}

/* Of the first `count` Reals, from 0 to LANES. The other lanes are 0, and their memory is not
 * touched. */
INLINE Vector load_some(const char *from, int64_t count) {
#if VECTOR_BITS == 512 && defined(__AVX512F__)
    return (Vector)_mm512_maskz_loadu_ps((__mmask16)((1 << count * REAL_BYTES / 4) - 1), from);
#else
    Vector vector = {0};
    if (count == LANES)
        return load(from);
    UNROLLED for (int i = 0; i < LANES - 1; i++) if (i < count) {
        Real value;
        memcpy(&value, from + i * sizeof value, sizeof value);
        vector[i] = value;
    }
    return vector;
#endif
}

INLINE void store_some(char *to, Vector vector, int64_t count) {
#if VECTOR_BITS == 512 && defined(__AVX512F__)
    _mm512_mask_storeu_ps(to, (__mmask16)((1 << count * REAL_BYTES / 4) - 1), (__m512)vector);
#else
    if (count == LANES) {
        store(to, vector, false);
        return;
    }
    UNROLLED for (int i = 0; i < LANES - 1; i++) if (i < count)
        memcpy(to + i * sizeof(Real), &(Real){vector[i]}, sizeof(Real));
#endif
}

/* Likewise of `count` complex numbers. */
INLINE Pair load_elements(const char *from, int64_t count) {
    int64_t low = 2 * count < LANES ? 2 * count : LANES;
    return (Pair){load_some(from, low), load_some(from + VECTOR_BYTES, 2 * count - low)};
}

INLINE void store_elements(char *to, Pair pair, int64_t count) {
    int64_t low = 2 * count < LANES ? 2 * count : LANES;
    store_some(to, pair.low, low);
    store_some(to + VECTOR_BYTES, pair.high, 2 * count - low);
}

/* As they are in registers. */
INLINE Lanes load_split(const char *from) {
    return (Lanes){load(from), load(from + VECTOR_BYTES)};
}

INLINE void store_lanes(char *to, Lanes x, bool stream) {
    Pair pair = zip(x);
    store(to, pair.low, stream);
    store(to + VECTOR_BYTES, pair.high, stream);
}

#endif
