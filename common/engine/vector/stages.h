/* The stages of FFTs with one transform in each lane, for every radix. */
#ifndef FTBENCH_STAGES_H
#define FTBENCH_STAGES_H

#include "engine/vector/prefetch.h"
#include "engine/vector/radices.h"

/* Such a buffer stays in L1, so a stage can do all of it before the next begins. */
enum { SMALL_WORK_BYTES = 16 * KIB };

/* What a stage works on: `count` blocks of `length`, which lie `pitch` apart. */
typedef struct {
    Lanes *start;
    int64_t count, length, pitch;
} Blocks;

/* LANES neighbouring columns. Their rows are listed in the order that the butterflies want. */
typedef struct {
    char *const *inputs, *const *outputs;
    int64_t input_offset, output_offset;
    int64_t next_output_offset; /* of the lines to fetch meanwhile */
    bool streams;               /* instead */
    const Real *by_row;         /* the factors, in the order of the inputs */
    Vector by_column;
    Prefetcher ahead;
    Lanes *scratch; /* for the stages of other primes */
} Tile;

typedef enum { PLAIN, SCALED, PACKED_AND_SCALED } Gathering;

INLINE Lanes gathered(Gathering gathering, const Tile *tile, int k) {
    fetch_with_input(&tile->ahead, k);
    const char *from = tile->inputs[k] + tile->input_offset;
    Lanes x = gathering == PACKED_AND_SCALED ? load_split(from) : load_lanes(from);
    if (gathering == PLAIN)
        return x;
    Vector factors = tile->by_column * tile->by_row[k];
    return (Lanes){x.re * factors, x.im * factors};
}

/* A first stage, from the tile's rows. It moves the tile on. */
INLINE void gather_stage(int radix, Gathering gathering, const Blocks *blocks, Tile *shared) {
    Tile tile = *shared;
    int64_t length = blocks->length;
    int64_t gap = blocks->pitch - length;
    for (Lanes *x = blocks->start, *last = x + blocks->count * blocks->pitch; x < last; x += gap)
        for (const Lanes *end = x + length; x < end; x += radix) {
#define IN(k) gathered(gathering, &tile, k)
#define OUT(k, value) x[k] = (value)
            DFT(radix, IN, OUT)
#undef IN
#undef OUT
            tile.inputs += radix;
            tile.by_row += gathering == PLAIN ? 0 : radix;
            pass_butterfly(&tile.ahead, radix);
        }
    shared->inputs = tile.inputs;
    shared->by_row = tile.by_row;
    shared->ahead = tile.ahead;
}

INLINE void scatter(const Tile *tile, int k, Lanes value) {
    char *row = tile->outputs[k];
    if (!tile->streams)
        prefetch(row + tile->next_output_offset, sizeof(Lanes));
    store_lanes(row + tile->output_offset, value, tile->streams);
}

/* `count` butterflies side by side, whose inputs lie `span` apart. */
INLINE void butterflies(int radix, bool has_twiddles, bool scatters, Lanes *x, int64_t count,
                        int64_t span, const Twiddle *twiddles, Tile *tile) {
    for (const Lanes *end = x + count; x < end; x++) {
#define IN(k)                                                                                      \
    (fetch_with_input(&tile->ahead, k), has_twiddles ? twiddled(x, span, twiddles, k) : x[(k)*span])
#define OUT(k, value) (scatters ? scatter(tile, k, value) : (void)(x[(k)*span] = (value)))
        DFT(radix, IN, OUT)
#undef IN
#undef OUT
        twiddles += has_twiddles ? radix - 1 : 0;
        tile->outputs += scatters ? radix : 0;
        pass_butterfly(&tile->ahead, radix);
    }
}

/* In place. Of `span` neighbouring butterflies, only the first `count` are done. */
INLINE void inner_stage(int radix, bool has_twiddles, const Blocks *blocks, int64_t count,
                        int64_t span, const Twiddle *twiddles, Prefetcher *ahead) {
    Tile tile = {.ahead = *ahead};
    Blocks all = *blocks;
    for (Lanes *block = all.start, *last = block + all.count * all.pitch; block < last;
         block += all.pitch)
        for (Lanes *x = block; x < block + all.length; x += radix * span)
            butterflies(radix, has_twiddles, false, x, count, span, twiddles, &tile);
    *ahead = tile.ahead;
}

/* A last stage, into the tile's rows. */
INLINE void scatter_stage(int radix, bool has_twiddles, const Stages *stages, Lanes *work,
                          const Tile *shared) {
    Tile tile = *shared;
    butterflies(radix, has_twiddles, true, work, stages->block, stages->block_pitch,
                stages->twiddles[stages->count - 1], &tile);
}

typedef void Gather(const Blocks *blocks, Tile *tile);
typedef void Inner(const Blocks *blocks, int64_t count, int64_t span, const Twiddle *twiddles,
                   Prefetcher *ahead);
typedef void Scatter(const Stages *stages, Lanes *work, const Tile *tile);

/* Those of one radix. The last two are by whether there are twiddles. */
typedef struct {
    Gather *gather[PACKED_AND_SCALED + 1];
    Inner *inner[2];
    Scatter *scatter[2];
} Radix;

#define GATHER(radix, how)                                                                         \
    APART void gather_##radix##_##how(const Blocks *blocks, Tile *tile) {                          \
        gather_stage(radix, how, blocks, tile);                                                    \
    }
#define INNER_STAGE(radix, turns)                                                                  \
    APART void inner_##radix##_##turns(const Blocks *blocks, int64_t count, int64_t span,          \
                                       const Twiddle *twiddles, Prefetcher *ahead) {               \
        inner_stage(radix, turns, blocks, count, span, twiddles, ahead);                           \
    }
#define SCATTER(radix, turns)                                                                      \
    APART void scatter_##radix##_##turns(const Stages *stages, Lanes *work, const Tile *tile) {    \
        scatter_stage(radix, turns, stages, work, tile);                                           \
    }

/* Each kind of radix has the stages of the kind before it, and more. */
#define FIRST_ONLY(r) GATHER(r, PLAIN) INNER_STAGE(r, 0)
#define ANYWHERE(r) FIRST_ONLY(r) INNER_STAGE(r, 1) SCATTER(r, 0) SCATTER(r, 1)
#define WITH_FACTORS(r) ANYWHERE(r) GATHER(r, SCALED) GATHER(r, PACKED_AND_SCALED)
#define FIRST_ONLY_ROW(r) [r] = {{gather_##r##_PLAIN}, {inner_##r##_0}},
#define LATER_STAGES(r)                                                                            \
    {inner_##r##_0, inner_##r##_1}, {                                                              \
        scatter_##r##_0, scatter_##r##_1                                                           \
    }
#define ANYWHERE_ROW(r) [r] = {{gather_##r##_PLAIN}, LATER_STAGES(r)},
#define WITH_FACTORS_ROW(r)                                                                        \
    [r] = {{gather_##r##_PLAIN, gather_##r##_SCALED, gather_##r##_PACKED_AND_SCALED},              \
           LATER_STAGES(r)},
// clang-format off
#if HAS_WIDE_RADICES
#define EACH_WIDE_RADIX(any, factors) any(12) any(14) any(15) factors(16)
#else
#define EACH_WIDE_RADIX(any, factors)
#endif
#define EACH_RADIX(first, any, factors)                                                            \
    factors(1) first(2) any(3) factors(4) any(5) any(6) any(7) factors(8) any(9) any(10) first(11) first(13)  \
    EACH_WIDE_RADIX(any, factors)

EACH_RADIX(FIRST_ONLY, ANYWHERE, WITH_FACTORS)

static const Radix stages_of_radix[LARGEST_RADIX + 1] = {
    EACH_RADIX(FIRST_ONLY_ROW, ANYWHERE_ROW, WITH_FACTORS_ROW)};
// clang-format on

static void prime_stage(const Prime *prime, const Blocks *blocks, int64_t span,
                        const Twiddle *twiddles, Lanes *scratch) {
    int64_t radix = prime->radix;
    for (int64_t i = 0; i < blocks->count; i++)
        for (Lanes *x = blocks->start + i * blocks->pitch, *end = x + blocks->length; x < end;
             x += radix * span)
            for (int64_t j = 0; j < span; j++) {
                for (int64_t k = 1; twiddles && k < radix; k++)
                    x[j + k * span] = times(x[j + k * span], twiddles[j * (radix - 1) + k - 1]);
                prime->run(prime, x + j, span, scratch);
            }
}

/* In place, stage `first` and those after it, up to the last but one. Only the first two stages of
 * a transform move the prefetcher on. */
static void inner_stages(const Stages *stages, int first, const Blocks *blocks, Tile *tile) {
    int64_t span = first ? stages->radices[0] : 1;
    for (int i = first; i < stages->count - 1; span *= stages->radices[i++]) {
        Prefetcher again = tile->ahead;
        const Twiddle *twiddles = stages->twiddles[i];
        if (stages->primes[i])
            prime_stage(stages->primes[i], blocks, span, twiddles, tile->scratch);
        else if (stages->radices[i] > 1)
            stages_of_radix[stages->radices[i]].inner[twiddles != NULL](
                blocks, span, span, twiddles, i - stages->prime_count < 2 ? &tile->ahead : &again);
    }
}

/* All stages but the last: from a tile's rows, or with no `gather` in place. In a large buffer, a
 * block is finished before the next begins. */
static void begin_transform(const Stages *stages, Gather *gather, Tile *tile, Lanes *work) {
    bool at_once =
        stages->count == 2 || work_size(stages) * sizeof(Lanes) <= SMALL_WORK_BYTES + 1024;
    Blocks blocks = {work, at_once ? last_radix(stages) : 1, stages->block, stages->block_pitch};
    for (; blocks.start < work + work_size(stages); blocks.start += blocks.count * blocks.pitch) {
        if (gather)
            gather(&blocks, tile);
        inner_stages(stages, gather != NULL, &blocks, tile);
    }
}

/* The last stage: into the tile's rows, or if it has none in place. */
static void finish_transform(const Stages *stages, Tile *tile, Lanes *work) {
    const Radix *radix = &stages_of_radix[last_radix(stages)];
    const Twiddle *twiddles = stages->twiddles[stages->count - 1];
    if (tile->outputs)
        radix->scatter[twiddles != NULL](stages, work, tile);
    else if (last_radix(stages) > 1)
        radix->inner[twiddles != NULL](&(Blocks){work, 1, 1, 1}, stages->block, stages->block_pitch,
                                       twiddles, &tile->ahead);
}

static void transform_in_place(const Stages *stages, Tile *tile, Lanes *work) {
    begin_transform(stages, NULL, tile, work);
    finish_transform(stages, tile, work);
}

#endif
