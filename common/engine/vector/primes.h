/* Butterflies of any prime p, with one transform in each lane: by direct sums, or by Rader's
 * method, whichever takes fewer instructions. */
#ifndef FTBENCH_PRIMES_H
#define FTBENCH_PRIMES_H

#include "engine/vector/stages.h"

#include <stdlib.h>

/* Outputs k and p - k share the sums and differences of inputs j and p - j. Each such pair of
 * outputs takes four registers. */
enum { PAIRS_AT_ONCE = HAS_WIDE_RADICES ? 4 : 2 };

typedef struct {
    Prime prime;
    Twiddle *roots; /* in the order in which they are used */
} DirectSums;

static void sum_directly(const Prime *prime, Lanes *x, int64_t span, Lanes *scratch) {
    const Twiddle *root = ((const DirectSums *)prime)->roots;
    int64_t p = prime->radix;
    Lanes zero = x[0];
    Lanes total = zero;
    /* A mean far from zero would lose a rounding to each term of one running sum. */
    for (int64_t j = 1; j <= p / 2;) {
        Lanes part = {0};
        for (int64_t last = min64(j + 7, p / 2); j <= last; j++) {
            scratch[2 * j - 2] = plus(x[j * span], x[(p - j) * span]);
            scratch[2 * j - 1] = minus(x[j * span], x[(p - j) * span]);
            part = plus(part, scratch[2 * j - 2]);
        }
        total = plus(total, part);
    }
    x[0] = total;
    for (int64_t k = 1; k <= p / 2; k += PAIRS_AT_ONCE) {
        Lanes even[PAIRS_AT_ONCE];
        Lanes odd[PAIRS_AT_ONCE];
        UNROLLED for (int i = 0; i < PAIRS_AT_ONCE; i++) {
            even[i] = zero;
            odd[i] = (Lanes){0};
        }
        for (const Lanes *pair = scratch; pair < scratch + p - 1; pair += 2)
            UNROLLED for (int i = 0; i < PAIRS_AT_ONCE; i++, root++) {
                even[i] =
                    (Lanes){even[i].re + pair[0].re * root->re, even[i].im + pair[0].im * root->re};
                odd[i] =
                    (Lanes){odd[i].re + pair[1].re * root->im, odd[i].im + pair[1].im * root->im};
            }
        UNROLLED for (int i = 0; i < PAIRS_AT_ONCE; i++) if (k + i <= p / 2) {
            x[(k + i) * span] = minus(even[i], times_minus_i(odd[i]));
            x[(p - k - i) * span] = plus(even[i], times_minus_i(odd[i]));
        }
    }
}

static Prime *plan_direct_sums(int64_t p, Allocations *allocations) {
    DirectSums *sums = allocate_in(allocations, 1, sizeof *sums);
    Twiddle *root =
        allocate_in(allocations, round_up(p / 2, PAIRS_AT_ONCE) * (p / 2), sizeof *root);
    if (allocations->failed)
        return NULL;
    *sums = (DirectSums){{sum_directly, p}, root};
    for (int64_t k = 1; k <= p / 2; k += PAIRS_AT_ONCE)
        for (int64_t j = 1; j <= p / 2; j++)
            for (int i = 0; i < PAIRS_AT_ONCE; i++)
                *root++ = root_of_unity(j * (k + i) % p, p);
    return &sums->prime;
}

/* In the order of a generator's powers, the outputs but the first are a cyclic convolution of the
 * inputs but the first. That takes two FFTs of length p - 1, or of at least 2p - 3 with zeros. */
typedef struct {
    Prime prime;
    Stages stages;
    int32_t *powers; /* of the generator, up to the p - 1st */
    int32_t *in,
        *out; /* by element of the convolution, up to its length: its place in a work buffer */
    Twiddle *spectrum; /* of the roots of unity, over the length */
    char **pairs;      /* with nothing to prefetch, the stages fetch this struct */
} Convolution;

static void convolve(const Prime *prime, Lanes *x, int64_t span, Lanes *scratch) {
    const Convolution *c = (const Convolution *)prime;
    const int32_t *in = c->in;
    const int32_t *out = c->out;
    const int32_t *powers = c->powers;
    int64_t count = prime->radix - 1;
    int64_t length = c->stages.length;
    Lanes *first = scratch;
    Lanes *second = scratch + work_size(&c->stages);
    for (int64_t i = 0; i < count; i++)
        first[in[i]] = x[powers[i] * span];
    for (int64_t i = count; i < length; i++)
        first[in[i]] = (Lanes){0};
    transform_in_place(&c->stages, &(Tile){.ahead = {c->pairs}}, first);
    const Twiddle *spectrum = c->spectrum;
    for (int64_t i = 0; i < length; i++)
        second[in[length - i]] = times(first[out[i]], spectrum[i]);
    second[in[0]] = plus(second[in[0]], x[0]);
    x[0] = plus(x[0], first[out[0]]);
    transform_in_place(&c->stages, &(Tile){.ahead = {c->pairs}}, second);
    for (int64_t i = 0; i < count; i++)
        x[powers[count - i] * span] = second[out[i]];
}

static void list_powers(int64_t p, int32_t *powers) {
    powers[0] = 1;
    for (int64_t generator = 2, order = 0; order < p - 1; generator++)
        for (order = 1; (powers[order] = (int32_t)(powers[order - 1] * generator % p)) != 1;)
            order++;
}

/* By element, up to the length itself, which stands for element 0. */
static void list_places(const Stages *stages, int32_t *in, int32_t *out) {
    for (int64_t slot = 0; slot < stages->length; slot++)
        in[stages->input[slot]] = out[stages->output[slot]] = (int32_t)position_of(stages, slot);
    in[stages->length] = in[0];
    out[stages->length] = out[0];
}

/* `work` holds zeros. Without them, each mode but the first has the size sqrt(p), which takes out
 * half of the rounding error. */
static void transform_roots(Convolution *c, Lanes *work) {
    int64_t p = c->prime.radix;
    int64_t length = c->stages.length;
    for (int64_t i = 0; i < p - 1; i++) {
        Twiddle root = root_of_unity(c->powers[p - 1 - i], p);
        Lanes *place = &work[c->in[i]];
        *place = (Lanes){(Vector){0} + root.re, (Vector){0} + root.im};
        work[c->in[i ? length - (p - 1 - i) : 0]] = *place;
    }
    transform_in_place(&c->stages, &(Tile){.ahead = {c->pairs}}, work);
    for (int64_t i = 0; i < length; i++) {
        double re = work[c->out[i]].re[0];
        double im = work[c->out[i]].im[0];
        double scale = (length == p - 1 ? sqrt((i ? (double)p : 1) / (re * re + im * im)) : 1) /
                       (double)length;
        c->spectrum[i] = (Twiddle){(Real)(re * scale), (Real)(im * scale)};
    }
}

static Prime *plan_convolution(int64_t p, Stages stages, Allocations *allocations) {
    Convolution *c = allocate_in(allocations, 1, sizeof *c);
    int64_t length = stages.length;
    if (!c)
        return NULL;
    *c = (Convolution){{convolve, p},
                       stages,
                       .powers = allocate_in(allocations, p, sizeof(int32_t)),
                       .in = allocate_in(allocations, 2 * (length + 1), sizeof(int32_t)),
                       .spectrum = allocate_in(allocations, length, sizeof(Twiddle)),
                       .pairs = allocate_in(allocations, MOST_OVERSHOOT * length, sizeof(char *))};
    fill_stages(&c->stages, true, false, allocations);
    Lanes *work = try_allocate(work_size(&c->stages), sizeof(Lanes));
    allocations->failed |= !work;
    if (!allocations->failed) {
        c->out = c->in + length + 1;
        for (int64_t i = 0; i < MOST_OVERSHOOT * length; i++)
            c->pairs[i] = (char *)c;
        list_powers(p, c->powers);
        list_places(&c->stages, c->in, c->out);
        transform_roots(c, work);
    }
    free(work);
    return &c->prime;
}

/* In instructions. */
static double convolution_cost(const Stages *stages) {
    enum { COPIES = 22 };
    return stages->count ? (double)stages->length * (2 * stages->cost + COPIES) : INFINITY;
}

/* Of p - 1 and the first few lengths from 2p - 3 on that have only small factors. */
static Stages cheapest_convolution(int64_t p) {
    enum { TRIED = 4 };
    Stages best = factored(p - 1, true, 1);
    for (int64_t length = 2 * p - 3, tried = 0; tried < TRIED && length < 5 * p / 2; length++) {
        int64_t rest = length;
        for (int factor = 2; factor <= 7; factor++)
            while (rest % factor == 0)
                rest /= factor;
        if (rest > 1)
            continue;
        Stages stages = factored(length, true, 1);
        best = convolution_cost(&stages) < convolution_cost(&best) ? stages : best;
        tried++;
    }
    return best;
}

/* Of any length, with inputs and outputs in any order. */
static Stages plan_stages(int64_t length, bool inverse, Allocations *allocations) {
    Stages stages = factored_with_primes(length);
    fill_stages(&stages, true, inverse, allocations);
    for (int i = 1; i <= stages.prime_count; i++) {
        int64_t p = stages.radices[i];
        Stages convolution = cheapest_convolution(p);
        bool sums = (double)p * (1.2 * (double)p + 16) < convolution_cost(&convolution);
        stages.primes[i] =
            sums ? plan_direct_sums(p, allocations) : plan_convolution(p, convolution, allocations);
        stages.scratch_size =
            max64(stages.scratch_size, sums ? p : 2 * (convolution.length + LARGEST_RADIX));
    }
    return stages;
}

#endif
