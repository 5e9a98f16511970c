/* A row of 2n real numbers is transformed as n complex ones, z[j] = x[2j] + i x[2j + 1]. Their
 * spectrum Z tangles those of the even and the odd points. With w = exp(-pi i / n) and m = n - k,
 *
 *     X[k] = E + T,   X[m] = conj(E - T),   E = (Z[k] + conj Z[m]) / 2,
 *                                           T = -i w^k (Z[k] - conj Z[m]) / 2
 *
 * and back again with X and Z swapped, conjugate twiddles, and no halving. */
#ifndef FTBENCH_REAL_ROWS_H
#define FTBENCH_REAL_ROWS_H

#include "engine/vector/stages.h"

/* `twiddle` includes the factor of i and `half`. The two may be one element. */
INLINE void cross(Lanes *at_k, Lanes *at_m, Twiddle twiddle, Real half) {
    Lanes k = *at_k;
    Lanes m = *at_m;
    Lanes even = {(k.re + m.re) * half, (k.im - m.im) * half};
    Lanes turned = times((Lanes){k.re - m.re, k.im + m.im}, twiddle);
    *at_k = (Lanes){even.re + turned.re, even.im + turned.im};
    *at_m = (Lanes){even.re - turned.re, turned.im - even.im};
}

/* In the work buffer. Returns X[n], for which it has no place. */
static Lanes untangle(const Kernel *kernel, Lanes *work) {
    int64_t n = kernel->length;
    const int32_t *result = kernel->result;
    for (int64_t k = 1; k <= n / 2; k++)
        cross(work + result[k], work + result[n - k], kernel->untangling[k], (Real)0.5);
    Lanes first = work[result[0]];
    work[result[0]] = (Lanes){first.re + first.im, {0}};
    return (Lanes){first.re - first.im, {0}};
}

/* Like FFTW, this ignores the imaginary parts of X[0] and of `last`, which is X[n]. */
static void tangle(const Kernel *kernel, Lanes *row, Lanes last) {
    int64_t n = kernel->length;
    for (int64_t k = 1; k <= n / 2; k++)
        cross(row + k, row + n - k, kernel->untangling[k], 1);
    row[0] = (Lanes){row[0].re + last.re, row[0].re - last.re};
}

/* Element `index` of every row. */
static Lanes load_column(const RowJob *rows, int64_t index) {
    char elements[sizeof(Lanes)];
    for (int row = 0; row < LANES; row++)
        memcpy(elements + row * ELEMENT_BYTES, rows[row].from + index * ELEMENT_BYTES,
               ELEMENT_BYTES);
    return load_lanes(elements);
}

static void store_column(char *const *to, int64_t index, Lanes x) {
    char elements[sizeof(Lanes)];
    store_lanes(elements, x);
    for (int row = 0; row < LANES; row++)
        memcpy(to[row] + index * ELEMENT_BYTES, elements + row * ELEMENT_BYTES, ELEMENT_BYTES);
}

#endif
