/* How a length is factored, and the orders and twiddles that follow from that.
 *
 * The transforms decimate in time, in a work buffer. That has a block for each input of the last
 * stage, and all the other stages stay inside a block. A stage whose radix is coprime to those
 * before it needs no twiddles, if inputs and outputs may come in any order.
 *
 * The first and the last stage move the data too, and so are compiled for each radix. Other primes
 * come between those two. Radix 1 stands in where a length has too few small factors. */
#ifndef FTBENCH_RADICES_H
#define FTBENCH_RADICES_H

#include "base/integers.h"
#include "base/memory.h"
#include "engine/vector/butterflies.h"

#include <assert.h>

enum { MOST_RADICES = 24 };

/* The butterfly of a prime that has no compiled stages. */
typedef struct Prime Prime;
struct Prime {
    void (*run)(const Prime *prime, Lanes *x, int64_t span, Lanes *scratch); /* in place */
    int64_t radix;
};

typedef struct {
    int count, radices[MOST_RADICES];
    const Twiddle *twiddles[MOST_RADICES]; /* NULL where a stage has none */
    const Prime *primes[MOST_RADICES];     /* NULL where its radix is compiled */
    int prime_count;                       /* which follow the first stage */
    int64_t scratch_size;                  /* in Lanes, that they need */
    double cost;                           /* of the others, for each point */
    int64_t length;
    int64_t block;       /* the length over the last radix */
    int64_t block_pitch; /* padded, so that the last stage uses all the cache's sets */
    /* By slot, which counts through the blocks: the input that starts there, and the output that
     * ends there. */
    int32_t *input, *output;
} Stages;

static inline int last_radix(const Stages *stages) {
    return stages->radices[stages->count - 1];
}

static inline int64_t work_size(const Stages *stages) {
    return last_radix(stages) * stages->block_pitch;
}

/* Of a slot, in the work buffer. */
static inline int64_t position_of(const Stages *stages, int64_t slot) {
    return slot / stages->block * stages->block_pitch + slot % stages->block;
}

static Twiddle root_of_unity(int64_t power, int64_t order) {
    return (Twiddle){(Real)cosine_of(power, order), (Real)-sine_of(power, order)};
}

static bool are_coprime(int64_t span, int radix) {
    for (int divisor = 2; divisor <= radix; divisor++)
        if (radix % divisor == 0 && span % divisor == 0)
            return false;
    return true;
}

/* With 16 registers, a radix over 10 spills more than another stage costs. */
#if VECTOR_BITS == 512 || defined(__aarch64__)
#define HAS_WIDE_RADICES 1
#else
#define HAS_WIDE_RADICES 0
#endif
enum { POINTS_IN_REGISTERS = HAS_WIDE_RADICES ? 14 : 6 };

/* In instructions for each point. */
static double stage_cost(int radix, bool has_twiddles) {
    static const double arithmetic[LARGEST_RADIX + 1] = {
        0, 0, 2, 4, 4, 6.4, 6, 8.6, 6.5, 9.8, 8.4, 12.7, 8, 14.8, 10.6, 10.4, 9.3};
    double spills = 3 * fmax(0, radix - POINTS_IN_REGISTERS) / radix;
    return 4 + 8.0 / radix + arithmetic[radix] + spills + has_twiddles * (6 - 6.0 / radix);
}

/* Only a first stage has the radices that would gain little elsewhere, to keep the code small. */
static bool can_follow(int radix) {
    return radix != 2 && radix != 11 && radix != 13;
}

static bool is_built(int radix) {
    return HAS_WIDE_RADICES || radix <= 11 || radix == 13;
}

typedef struct {
    Stages *best;
    double cost;
    bool any_order;
    int last_multiple;
    int radices[MOST_RADICES];
} Search;

/* `span` is the product of the first `count` radices. The order among those in the middle of a
 * long transform is not worth a search. */
// NOLINTNEXTLINE(misc-no-recursion)
static void search_radices(Search *search, int count, int64_t span, double cost) {
    int64_t rest = search->best->length / span;
    if (cost + 4 * log2((double)rest) >= search->cost)
        return;
    if (rest == 1 && count > 1 && search->radices[count - 1] % search->last_multiple == 0) {
        search->cost = search->best->cost = cost;
        search->best->count = count;
        memcpy(search->best->radices, search->radices, sizeof search->radices);
    }
    for (int radix = LARGEST_RADIX; radix >= 2 && count < MOST_RADICES; radix--) {
        if (rest % radix || !is_built(radix) || (count && !can_follow(radix)) ||
            (count > 2 && radix < rest && radix > search->radices[count - 1]))
            continue;
        search->radices[count] = radix;
        bool has_twiddles = count && !(search->any_order && are_coprime(span, radix));
        search_radices(search, count + 1, span * radix, cost + stage_cost(radix, has_twiddles));
    }
}

/* Into two stages or more. `count` stays 0 if that cannot be done. */
static Stages factored(int64_t length, bool any_order, int last_multiple) {
    Stages stages = {.length = length};
    search_radices(&(Search){&stages, INFINITY, any_order, last_multiple}, 0, 1, 0);
    return stages;
}

/* Any length, in any order. */
static Stages factored_with_primes(int64_t length) {
    int primes[MOST_RADICES];
    int count = 0;
    int64_t rest = length;
    for (int factor = 2; factor <= 7; factor++)
        while (rest % factor == 0)
            rest /= factor;
    int64_t smooth = length / rest;
    for (int64_t factor = 11; rest > 1; factor += 2)
        for (factor = factor * factor > rest ? rest : factor; rest % factor == 0; rest /= factor)
            primes[count++] = (int)factor;
    bool leads = count && primes[0] <= LARGEST_RADIX &&
                 (smooth == 1 || factored(smooth * primes[0], true, 1).count);
    smooth *= leads ? primes[0] : 1;
    Stages stages = factored(smooth, true, 1);
    if (!stages.count)
        stages = (Stages){.count = 2, .radices = {(int)smooth, 1}};
    stages.length = length;
    stages.prime_count = count - leads;
    memmove(&stages.radices[1 + stages.prime_count], &stages.radices[1],
            (stages.count - 1) * sizeof(int));
    memcpy(&stages.radices[1], &primes[leads], stages.prime_count * sizeof(int));
    stages.count += stages.prime_count;
    return stages;
}

/* Extends the tables from a transform of `span` points to `radix` of them and their stage. Returns
 * the end of its twiddles. */
static Twiddle *add_stage(Stages *stages, int index, int64_t span, bool any_order, Twiddle *next) {
    int radix = stages->radices[index];
    int64_t length = span * radix;
    bool has_twiddles = !(any_order && are_coprime(span, radix)) && (index || stages->count == 1);
    stages->twiddles[index] = has_twiddles ? next : NULL;
    for (int64_t j = 0; j < span; j++) {
        int64_t input = stages->input[j];
        int64_t output = stages->output[j];
        for (int k = 0; k < radix; k++) {
            int64_t later = output + k * span;
            if (has_twiddles && k)
                *next++ = root_of_unity(output * k, length);
            stages->input[k * span + j] =
                (int32_t)((input * radix + k * (has_twiddles ? 1 : span)) % length);
            stages->output[(has_twiddles ? k : later % radix) * span + j] = (int32_t)later;
        }
    }
    return next;
}

/* The inverse transform is the forward one of the inputs 0, -1, -2 and so on. Unless `any_order`,
 * each output ends in the slot of its own number. */
static void fill_stages(Stages *stages, bool any_order, bool inverse, Allocations *allocations) {
    int64_t length = stages->length;
    assert(stages->count > 0 && last_radix(stages) > 0);
    stages->block = length / last_radix(stages);
    stages->block_pitch = stages->block | 1;
    Twiddle *next = allocate_in(allocations, length, sizeof(Twiddle));
    stages->input = allocate_in(allocations, 2 * length, sizeof(int32_t));
    if (allocations->failed)
        return;
    stages->output = stages->input + length;
    for (int64_t i = 0, span = 1; i < stages->count; span *= stages->radices[i++])
        next = add_stage(stages, (int)i, span, any_order, next);
    for (int64_t slot = 0; inverse && slot < length; slot++)
        stages->input[slot] = (int32_t)((length - stages->input[slot]) % length);
}

#endif
