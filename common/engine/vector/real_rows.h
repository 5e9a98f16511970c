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

/* They include the factor of i, and the halving. */
static void fill_crossings(Lanes *twiddles, int64_t n, bool inverse) {
    for (int64_t k = 0; k < n / 2; k += LANES, twiddles++)
        for (int lane = 0; lane < LANES; lane++) {
            Twiddle w = root_of_unity(k + ELEMENT_IN(lane), 2 * n);
            twiddles->re[lane] = inverse ? w.im : w.im / 2;
            twiddles->im[lane] = inverse ? w.re : -w.re / 2;
        }
}

/* Of elements 0 to n. `to` may be `from`. */
static void cross(const Lanes *twiddles, int64_t n, const char *from, char *to, Real half) {
    for (int64_t k = 0; k < n / 2; k += LANES) {
        int64_t low = k * ELEMENT_BYTES;
        int64_t high = (n - k - (LANES - 1)) * ELEMENT_BYTES;
        Lanes a = load_lanes(from + low);
        Lanes b = reversed(load_lanes(from + high));
        Lanes even = {(a.re + b.re) * half, (a.im - b.im) * half};
        Lanes turned = times_each((Lanes){a.re - b.re, a.im + b.im}, *twiddles++);
        store_lanes(to + low, (Lanes){even.re + turned.re, even.im + turned.im}, false);
        store_lanes(to + high, reversed((Lanes){even.re - turned.re, turned.im - even.im}), false);
    }
    Real middle[2];
    memcpy(middle, from + n / 2 * ELEMENT_BYTES, sizeof middle);
    middle[0] *= 2 * half;
    middle[1] *= -2 * half;
    memcpy(to + n / 2 * ELEMENT_BYTES, middle, sizeof middle);
}

/* `row` has room for Z[n], which is Z[0]. */
static void untangle(const Lanes *twiddles, int64_t n, char *row, char *to) {
    memcpy(row + n * ELEMENT_BYTES, row, ELEMENT_BYTES);
    cross(twiddles, n, row, to, (Real)0.5);
}

/* Like FFTW, this ignores the imaginary parts of X[0] and X[n]. */
static void tangle(const Lanes *twiddles, int64_t n, const char *from, char *row) {
    cross(twiddles, n, from, row, 1);
    Real first, last;
    memcpy(&first, from, sizeof first);
    memcpy(&last, from + n * ELEMENT_BYTES, sizeof last);
    memcpy(row, (Real[]){first + last, first - last}, ELEMENT_BYTES);
}

#endif
