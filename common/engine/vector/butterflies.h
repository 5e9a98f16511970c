/* Forward DFTs of up to 16 points, in natural order.
 *
 * DFT is a macro over IN(k), which gives input k, and OUT(k, value). Its radix must be a constant,
 * so that all loops unroll and all sines are folded. Each value is then loaded as late and stored
 * as early as it can be, and sixteen registers nearly suffice for eight points. */
#ifndef FTBENCH_BUTTERFLIES_H
#define FTBENCH_BUTTERFLIES_H

#include "engine/vector/lanes.h"

#include <math.h>

enum { LARGEST_RADIX = 16 };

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

INLINE Lanes plus(Lanes a, Lanes b) {
    return (Lanes){a.re + b.re, a.im + b.im};
}

INLINE Lanes minus(Lanes a, Lanes b) {
    return (Lanes){a.re - b.re, a.im - b.im};
}

INLINE Lanes add_scaled(Lanes a, double scale, Lanes b) {
    return (Lanes){a.re + b.re * (Real)scale, a.im + b.im * (Real)scale};
}

/* Of `power` in `order` parts of a turn. An angle within an eighth of a turn is the most exact. */
INLINE double cosine_of(int64_t power, int64_t order) {
    int64_t quarters = (8 * power / order + 1) / 2;
    double angle = M_PI / 2 * (double)(4 * power - quarters * order) / (double)order;
    double size = quarters % 2 ? __builtin_sin(angle) : __builtin_cos(angle);
    return (quarters + 1) % 4 < 2 ? size : -size;
}

INLINE double sine_of(int64_t power, int64_t order) {
    return cosine_of(4 * power + 3 * order, 4 * order);
}

/* x times a root of unity, as a sum times a constant, which then joins the next multiply-add. */
INLINE Lanes turned(Lanes x, int power, int order) {
    if (power == 0 || 4 * power == order)
        return power ? times_minus_i(x) : x;
    double cosine = cosine_of(power, order);
    double tangent = sine_of(power, order) / cosine;
    Lanes sum = add_scaled(x, 8 * power % order ? tangent : tangent > 0 ? 1 : -1, times_minus_i(x));
    return (Lanes){sum.re * (Real)cosine, sum.im * (Real)cosine};
}

/* Outputs k and size - k share the sums and differences of inputs j and size - j. */
INLINE void odd_dft(int size, Lanes *x) {
    Lanes sums[LARGEST_RADIX / 2];
    Lanes differences[LARGEST_RADIX / 2];
    Lanes zero = x[0];
    UNROLLED for (int j = 1; j <= size / 2; j++) {
        sums[j] = plus(x[j], x[size - j]);
        differences[j] = minus(x[j], x[size - j]);
        x[0] = plus(x[0], sums[j]);
    }
    UNROLLED for (int k = 1; k <= size / 2; k++) {
        double sine = sine_of(k, size);
        Lanes even = zero;
        Lanes odd = differences[1];
        UNROLLED for (int j = 1; j <= size / 2; j++) {
            even = add_scaled(even, cosine_of((int64_t)j * k, size), sums[j]);
            if (j > 1)
                odd = add_scaled(odd, sine_of((int64_t)j * k, size) / sine, differences[j]);
        }
        x[k] = add_scaled(even, sine, times_minus_i(odd));
        x[size - k] = add_scaled(even, -sine, times_minus_i(odd));
    }
}

/* Of 4 points or a prime number, in place. */
INLINE void small_dft(int size, Lanes *x) {
    if (size == 2) {
        Lanes first = x[0];
        x[0] = plus(first, x[1]);
        x[1] = minus(first, x[1]);
    } else if (size == 4) {
        Lanes even_sum = plus(x[0], x[2]);
        Lanes even_difference = minus(x[0], x[2]);
        Lanes odd_sum = plus(x[1], x[3]);
        Lanes odd_difference = times_minus_i(minus(x[1], x[3]));
        x[0] = plus(even_sum, odd_sum);
        x[2] = minus(even_sum, odd_sum);
        x[1] = plus(even_difference, odd_difference);
        x[3] = minus(even_difference, odd_difference);
    } else if (size > 1) {
        odd_dft(size, x);
    }
}

/* A radix is `inner` times `outer`. If those are coprime, an order of the inputs and outputs
 * (Good's) takes the place of twiddles. */
#define INNER(radix) ((radix) % 4 == 0 ? 4 : (radix) % 3 == 0 ? 3 : (radix) % 2 == 0 ? 2 : (radix))
#define HAS_TWIDDLES(radix) ((radix) == 8 || (radix) == 9 || (radix) == 16)

INLINE int input_at(int radix, int a, int b) {
    int outer = radix / INNER(radix);
    return HAS_TWIDDLES(radix) ? a * outer + b : (a * outer + b * INNER(radix)) % radix;
}

/* The output that is a modulo `inner`, and b modulo `outer`. Every odd square is 1 modulo 2 and 4,
 * and every square of a coprime 1 modulo 3. */
INLINE int output_at(int radix, int a, int b) {
    int outer = radix / INNER(radix);
    if (HAS_TWIDDLES(radix))
        return a + b * INNER(radix);
    return (b + (a - b + radix) * outer * outer) % radix;
}

#define DFT(radix, IN, OUT)                                                                        \
    {                                                                                              \
        const int inner = INNER(radix);                                                            \
        const int outer = (radix) / inner;                                                         \
        Lanes between[LARGEST_RADIX];                                                              \
        UNROLLED for (int b = 0; b < outer; b++) {                                                 \
            Lanes part[LARGEST_RADIX];                                                             \
            UNROLLED for (int a = 0; a < inner; a++) part[a] = IN(input_at(radix, a, b));          \
            small_dft(inner, part);                                                                \
            UNROLLED for (int a = 0; a < inner; a++) between[a * outer + b] = part[a];             \
        }                                                                                          \
        UNROLLED for (int a = 0; a < inner; a++) {                                                 \
            Lanes part[LARGEST_RADIX];                                                             \
            UNROLLED for (int b = 0; b < outer; b++) part[b] =                                     \
                turned(between[a * outer + b], HAS_TWIDDLES(radix) ? a * b : 0, radix);            \
            small_dft(outer, part);                                                                \
            UNROLLED for (int b = 0; b < outer; b++) OUT(output_at(radix, a, b), part[b]);         \
        }                                                                                          \
    }

/* Input k of a later stage, whose inputs lie `span` apart. */
INLINE Lanes twiddled(const Lanes *inputs, int64_t span, const Twiddle *twiddles, int k) {
    return k ? times(inputs[k * span], twiddles[k - 1]) : inputs[0];
}

#endif
