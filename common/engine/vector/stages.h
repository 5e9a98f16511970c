/* FFTs with one transform in each lane, by decimation in time, in a work buffer.
 *
 * The buffer has a block for each input of the last stage. All the other stages stay inside a
 * block, and a block is finished before the next begins, so they work in L1. */
#ifndef FTBENCH_STAGES_H
#define FTBENCH_STAGES_H

#include "base/integers.h"
#include "base/memory.h"
#include "engine/vector/butterflies.h"
#include "engine/vector/prefetch.h"

#include <math.h>

enum { MOST_RADICES = 24 };

typedef struct {
    int count, radices[MOST_RADICES];
    int64_t length;
    int64_t block;       /* the length over the last radix */
    int64_t block_pitch; /* padded, so that the last stage uses all the cache's sets */
    Twiddle *twiddles;   /* stage after stage */
    const Twiddle *last_twiddles;
} Stages;

static inline int last_radix(const Stages *stages) {
    return stages->radices[stages->count - 1];
}

static inline int64_t work_size(const Stages *stages) {
    return last_radix(stages) * stages->block_pitch;
}

/* Where output k is, after a last stage in place. Before the first, the same for slot k. */
static inline int64_t position_of(const Stages *stages, int64_t k) {
    return k / stages->block * stages->block_pitch + k % stages->block;
}

/* The input that a slot takes: its digits, reversed. The inverse transform is the forward one of
 * the inputs 0, -1, -2 and so on. */
static int64_t input_of(const Stages *stages, int64_t slot, bool inverse) {
    int64_t input = 0;
    for (int i = 0; i < stages->count; slot /= stages->radices[i++])
        input = input * stages->radices[i] + slot % stages->radices[i];
    return inverse ? (stages->length - input) % stages->length : input;
}

static Twiddle root_of_unity(int64_t power, int64_t order) {
    double angle = -2 * M_PI * (double)power / (double)order;
    return (Twiddle){(Real)cos(angle), (Real)sin(angle)};
}

/* Radix 8 where it can, which 16 registers nearly hold. The first stage takes the twos that are
 * left over, and 16 x 16 saves a stage over 4 x 8 x 8. */
static void choose_radices(Stages *stages) {
    int twos = __builtin_ctzll((uint64_t)stages->length);
    int64_t odd = stages->length >> twos;
    int last = twos == 4 || twos == 8 ? 4 : 3;
    twos -= last;
    int *next = stages->radices;
    if (twos) {
        int first = twos % 3 == 1 ? 4 : twos % 3 == 2 ? 2 : 3;
        *next++ = 1 << first;
        twos -= first;
    }
    for (; odd > 1; odd /= *next++)
        *next = odd % 3 ? 5 : 3;
    for (; twos; twos -= 3)
        *next++ = 8;
    *next++ = 1 << last;
    stages->count = (int)(next - stages->radices);
}

static Stages plan_stages(int64_t length, Holdings *holdings) {
    Stages stages = {.length = length, .twiddles = hold(holdings, length, sizeof(Twiddle))};
    choose_radices(&stages);
    stages.block = length / last_radix(&stages);
    stages.block_pitch = stages.block | 1;
    Twiddle *next = stages.twiddles;
    for (int64_t i = 0, span = 1; next && i < stages.count; span *= stages.radices[i++]) {
        stages.last_twiddles = next;
        for (int64_t j = 0; j < span; j++)
            for (int k = 1; k < stages.radices[i]; k++)
                *next++ = root_of_unity(j * k, span * stages.radices[i]);
    }
    return stages;
}

/* One stage of one block, in place. A butterfly's inputs lie `span` apart. */
INLINE void run_stage(int radix, int64_t span, Lanes *x, int64_t length,
                      const Twiddle *first_twiddles, Prefetcher *shared) {
    Prefetcher ahead = shared ? *shared : (Prefetcher){0};
    for (const Lanes *end = x + length; x < end; x += (radix - 1) * span)
        for (const Twiddle *twiddles = first_twiddles;
             twiddles < first_twiddles + span * (radix - 1); twiddles += radix - 1, x++) {
#define IN(k)                                                                                      \
    (shared ? fetch_with_input(&ahead, radix, k) : (void)0, twiddled(x, span, twiddles, k))
#define OUT(k, value) x[(k)*span] = (value)
            DFT(radix, IN, OUT)
#undef IN
#undef OUT
            if (shared)
                pass_butterfly(&ahead, radix);
        }
    if (shared)
        *shared = ahead;
}

INLINE void run_at_any_radix(int radix, int64_t span, Lanes *x, int64_t length,
                             const Twiddle *twiddles, Prefetcher *ahead) {
    if (radix == 8)
        run_stage(8, span, x, length, twiddles, ahead);
    else if (radix == 3)
        run_stage(3, span, x, length, twiddles, ahead);
    else
        run_stage(5, span, x, length, twiddles, ahead);
}

/* All but the first and the last stage, of one block. The first of them prefetches, if it can. */
APART void middle_stages(const Stages *stages, Lanes *block, Prefetcher *ahead) {
    int64_t span = stages->radices[0];
    const Twiddle *twiddles = stages->twiddles + span - 1;
    for (int i = 1; i < stages->count - 1; i++) {
        int radix = stages->radices[i];
        if (ahead && i == 1)
            run_at_any_radix(radix, span, block, stages->block, twiddles, ahead);
        else
            run_at_any_radix(radix, span, block, stages->block, twiddles, NULL);
        twiddles += (radix - 1) * span;
        span *= radix;
    }
}

#endif
