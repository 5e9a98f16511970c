/* Forward DFTs of 3, 4, 5, 8 and 16 points, in natural order.
 *
 * They are macros over IN(k), which gives input k, and OUT(k, value). Each value is then loaded as
 * late and stored as early as it can be, and sixteen registers nearly suffice for eight points. */
#ifndef FTBENCH_BUTTERFLIES_H
#define FTBENCH_BUTTERFLIES_H

#include "engine/vector/lanes.h"

typedef struct {
    Real re, im;
} Twiddle;

INLINE Lanes times(Lanes x, Twiddle w) {
    return (Lanes){x.re * w.re - x.im * w.im, x.re * w.im + x.im * w.re};
}

INLINE Lanes times_each(Lanes x, Lanes w) {
    return (Lanes){x.re * w.re - x.im * w.im, x.re * w.im + x.im * w.re};
}

INLINE Lanes times_minus_i(Lanes x) {
    return (Lanes){x.im, -x.re};
}

INLINE Lanes add_scaled(Lanes a, Real scale, Lanes b) {
    return (Lanes){a.re + b.re * scale, a.im + b.im * scale};
}

#define ROOT_HALF ((Real)0.70710678118654752440)
#define COS_PI_8 ((Real)0.92387953251128675613)
#define SIN_PI_8 ((Real)0.38268343236508977173)
#define SIN_PI_3 ((Real)0.86602540378443864676)
#define SIN_2_PI_5 ((Real)0.95105651629515357212)
#define GOLDEN ((Real)0.61803398874989484820) /* sin(4 pi / 5) / sin(2 pi / 5) */
#define ROOT_5_QUARTER ((Real)0.55901699437494742410)

/* Outputs k and k + half are a + scale * b and a - scale * b. */
#define COMBINE(OUT, k, half, a, scale, b)                                                         \
    {                                                                                              \
        Lanes first = (a);                                                                         \
        Lanes second = (b);                                                                        \
        OUT((k), add_scaled(first, (scale), second));                                              \
        OUT((k) + (half), add_scaled(first, -(scale), second));                                    \
    }

#define TO_PAIRS(k, value) pairs[k] = (value)
#define TO_EVEN(k, value) even[k] = (value)
#define TO_ODD(k, value) odd[k] = (value)
#define TO_EVEN_HALF(k, value) even_half[k] = (value)
#define TO_ODD_HALF(k, value) odd_half[k] = (value)

#define DFT3(IN, OUT)                                                                              \
    {                                                                                              \
        Lanes zero = IN(0);                                                                        \
        Lanes pairs[2];                                                                            \
        COMBINE(TO_PAIRS, 0, 1, IN(1), 1, IN(2))                                                   \
        OUT(0, add_scaled(zero, 1, pairs[0]));                                                     \
        COMBINE(OUT, 1, 1, add_scaled(zero, (Real)-0.5, pairs[0]), SIN_PI_3,                       \
                times_minus_i(pairs[1]))                                                           \
    }

#define DFT5(IN, OUT)                                                                              \
    {                                                                                              \
        Lanes zero = IN(0);                                                                        \
        Lanes pairs[4];                                                                            \
        Lanes even[2];                                                                             \
        Lanes odd[2];                                                                              \
        COMBINE(TO_PAIRS, 0, 2, IN(1), 1, IN(4))                                                   \
        COMBINE(TO_PAIRS, 1, 2, IN(2), 1, IN(3))                                                   \
        COMBINE(TO_EVEN, 0, 1, pairs[0], 1, pairs[1])                                              \
        OUT(0, add_scaled(zero, 1, even[0]));                                                      \
        COMBINE(TO_ODD, 0, 1, add_scaled(zero, (Real)-0.25, even[0]), ROOT_5_QUARTER, even[1])     \
        COMBINE(OUT, 1, 3, odd[0], SIN_2_PI_5,                                                     \
                times_minus_i(add_scaled(pairs[2], GOLDEN, pairs[3])))                             \
        COMBINE(OUT, 2, 1, odd[1], -SIN_2_PI_5,                                                    \
                times_minus_i(add_scaled(pairs[3], -GOLDEN, pairs[2])))                            \
    }

/* Of the inputs start, start + step, and so on. */
#define DFT4(IN, OUT, start, step)                                                                 \
    {                                                                                              \
        Lanes pairs[4];                                                                            \
        COMBINE(TO_PAIRS, 0, 1, IN(start), 1, IN((start) + 2 * (step)))                            \
        COMBINE(TO_PAIRS, 2, 1, IN((start) + (step)), 1, IN((start) + 3 * (step)))                 \
        COMBINE(OUT, 0, 2, pairs[0], 1, pairs[2])                                                  \
        COMBINE(OUT, 1, 2, pairs[1], 1, times_minus_i(pairs[3]))                                   \
    }

#define DFT8(IN, OUT, start, step)                                                                 \
    {                                                                                              \
        Lanes even[4];                                                                             \
        Lanes odd[4];                                                                              \
        DFT4(IN, TO_EVEN, start, 2 * (step))                                                       \
        DFT4(IN, TO_ODD, (start) + (step), 2 * (step))                                             \
        COMBINE(OUT, 0, 4, even[0], 1, odd[0])                                                     \
        COMBINE(OUT, 2, 4, even[2], 1, times_minus_i(odd[2]))                                      \
        COMBINE(OUT, 1, 4, even[1], ROOT_HALF, add_scaled(odd[1], 1, times_minus_i(odd[1])))       \
        COMBINE(OUT, 3, 4, even[3], -ROOT_HALF, add_scaled(odd[3], -1, times_minus_i(odd[3])))     \
    }

/* x times the k-th power of the sixteenth root of unity. */
INLINE Lanes turned_by_sixteenths(Lanes x, int k) {
    const Twiddle roots[4] = {
        {1, 0}, {COS_PI_8, -SIN_PI_8}, {ROOT_HALF, -ROOT_HALF}, {SIN_PI_8, -COS_PI_8}};
    Lanes turned = k % 4 ? times(x, roots[k % 4]) : x;
    return k < 4 ? turned : times_minus_i(turned);
}

#define DFT16(IN, OUT)                                                                             \
    {                                                                                              \
        Lanes even_half[8];                                                                        \
        Lanes odd_half[8];                                                                         \
        DFT8(IN, TO_EVEN_HALF, 0, 2)                                                               \
        DFT8(IN, TO_ODD_HALF, 1, 2)                                                                \
        UNROLLED for (int k = 0; k < 8; k++)                                                       \
            COMBINE(OUT, k, 8, even_half[k], 1, turned_by_sixteenths(odd_half[k], k))              \
    }

#define DFT(radix, IN, OUT)                                                                        \
    if ((radix) == 3)                                                                              \
        DFT3(IN, OUT)                                                                              \
    else if ((radix) == 5)                                                                         \
        DFT5(IN, OUT)                                                                              \
    else if ((radix) == 4)                                                                         \
        DFT4(IN, OUT, 0, 1)                                                                        \
    else if ((radix) == 8)                                                                         \
        DFT8(IN, OUT, 0, 1)                                                                        \
    else                                                                                           \
        DFT16(IN, OUT)

/* Input k of a later stage, whose inputs lie `span` apart. */
INLINE Lanes twiddled(const Lanes *inputs, int64_t span, const Twiddle *twiddles, int k) {
    return k ? times(inputs[k * span], twiddles[k - 1]) : inputs[0];
}

#endif
