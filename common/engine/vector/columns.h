/* Transforms of LANES neighbouring columns. Decay and gather are part of the first stage, and the
 * scatter of the last. */
#ifndef FTBENCH_COLUMNS_H
#define FTBENCH_COLUMNS_H

#include "engine/vector/stages.h"

typedef struct {
    char *const *inputs, *const *outputs;
    int64_t offset;
    Vector factors; /* by column */
} Tile;

static void order_rows(const Engine *engine, char *const *from, char *const *to, char **inputs,
                       char **outputs) {
    int64_t n = engine->length;
    for (int64_t j = 0, step = n / engine->first_radix; j < step; j++)
        for (int64_t row = j; row < n; row += step)
            *inputs++ = from[row];
    for (int64_t j = 0, step = n / engine->last_radix; j < step; j++)
        for (int64_t row = j; row < n; row += step)
            *outputs++ = to[engine->inverse ? -row & (n - 1) : row];
}

static void begin_plane(Fft *fft, const ColumnJob *job) {
    Engine *engine = (Engine *)fft;
    engine->job = *job;
    order_rows(engine, job->from, job->to, engine->inputs, engine->outputs);
    Real *factors = engine->factors;
    for (int64_t j = 0, step = engine->length / engine->first_radix; job->scale && j < step; j++)
        for (int64_t row = j; row < engine->length; row += step)
            *factors++ = (Real)job->scale->by_row[row];
}

INLINE Lanes scaled(Lanes x, Vector factors) {
    return (Lanes){x.re * factors, x.im * factors};
}

/* A packed plane holds tile after tile, each as the Lanes that its butterflies load, in their
 * order. So it is read in one sweep, not a cache line from each row. */
INLINE char *packed_lanes(const Engine *engine, char *const *rows, int64_t offset, int64_t index) {
    int64_t position = offset * engine->length + index * (int64_t)sizeof(Lanes);
    return rows[position / TILE_BYTES >> engine->row_shift] +
           (position & (engine->width * ELEMENT_BYTES - 1));
}

static void pack_columns(Fft *fft, int64_t first, int64_t count) {
    const Engine *engine = (Engine *)fft;
    for (int64_t offset = first * ELEMENT_BYTES; offset < (first + count) * ELEMENT_BYTES;
         offset += sizeof(Lanes))
        for (int64_t i = 0; i < engine->length; i += 16) {
            char *to = packed_lanes(engine, engine->job.to, offset, i);
            for (int k = 0; k < 16; k++, to += sizeof(Lanes)) {
                prefetch_tiles(engine->inputs[i + k] + offset + TILE_BYTES, 1);
                Lanes x = load_lanes(engine->inputs[i + k] + offset);
                store(to, x.re, false);
                store(to + VECTOR_BYTES, x.im, false);
            }
        }
}

INLINE void gather_columns(const Engine *engine, int radix, bool scale, bool packed, Tile tile,
                           Lanes *work, Background *background) {
    const Real *by_row = engine->factors;
    const int32_t *place = engine->place;
    for (int64_t i = 0, n = engine->length; i < n;
         i += radix, tile.inputs += radix, by_row += radix) {
        const char *run = packed ? packed_lanes(engine, engine->job.from, tile.offset, i) : NULL;
        Lanes *x = work + *place++;
#define LOADED(k)                                                                                  \
    (packed ? (Lanes){load(run + (k) * sizeof(Lanes)),                                             \
                      load(run + (k) * sizeof(Lanes) + VECTOR_BYTES)}                              \
            : load_lanes(tile.inputs[k] + tile.offset))
#define IN(k) (scale ? scaled(LOADED(k), tile.factors * by_row[k]) : LOADED(k))
#define OUT(k, value) x[k] = (value)
        DFT(radix, IN, OUT)
#undef LOADED
#undef IN
#undef OUT
        if (radix == 16)
            background_step(background, false, WIDE_FIRST_PREFETCHES);
    }
}

INLINE void gather_at_any_radix(const Engine *engine, bool scale, bool packed, Tile tile,
                                Lanes *work, Background *background) {
    if (engine->first_radix == 4)
        gather_columns(engine, 4, scale, packed, tile, work, background);
    else if (engine->first_radix == 8)
        gather_columns(engine, 8, scale, packed, tile, work, background);
    else
        gather_columns(engine, 16, scale, packed, tile, work, background);
}

INLINE void scatter_columns(const Engine *engine, int radix, Tile tile, const Lanes *work,
                            const Twiddle *twiddles, Background *background) {
    int64_t span = engine->last_span;
    for (const Lanes *end = work + engine->length / radix; work < end;
         work++, twiddles += radix - 1, tile.outputs += radix) {
#define IN(k) twiddled(work, span, twiddles, k)
#define OUT(k, value) store_lanes(tile.outputs[k] + tile.offset, value)
        DFT(radix, IN, OUT)
#undef IN
#undef OUT
        background_step(background, false, radix == 16 ? WIDE_LAST_PREFETCHES : PREFETCHES);
    }
}

static void transform_tile(const Engine *engine, const Tile *tile, Lanes *work,
                           Background *shared) {
    Background background = *shared;
    if (engine->job.packed)
        gather_at_any_radix(engine, true, true, *tile, work, &background);
    else if (engine->job.scale)
        gather_at_any_radix(engine, true, false, *tile, work, &background);
    else
        gather_at_any_radix(engine, false, false, *tile, work, &background);
    const Twiddle *twiddles = middle_stages(engine, work, &background, false);
    if (engine->last_radix == 8)
        scatter_columns(engine, 8, *tile, work, twiddles, &background);
    else
        scatter_columns(engine, 16, *tile, work, twiddles, &background);
    shared->next = background.next;
}

/* Fewer than LANES columns go through spare rows, so that no vector leaves the plane. */
static void transform_ragged_tile(const Engine *engine, int thread, const Tile *tile,
                                  int64_t columns) {
    int64_t n = engine->length;
    char *const *spare = engine->spare_rows + n * thread;
    size_t bytes = (size_t)(columns * ELEMENT_BYTES);
    for (int64_t i = 0; i < n; i++)
        memcpy(spare[i], tile->inputs[i] + tile->offset, bytes);
    transform_tile(engine, &(Tile){spare, spare, 0, tile->factors}, work_of(engine, thread),
                   &(Background){0});
    for (int64_t i = 0; i < n; i++)
        memcpy(tile->outputs[i] + tile->offset, spare[i], bytes);
}

/* Laid out like a row, so that they are shuffled into the same lanes. */
static Vector column_factors(const Scale *scale, int64_t first, int64_t count) {
    Real factors[2 * LANES] = {0};
    for (int64_t i = 0; scale && i < count; i++)
        factors[2 * i] = (Real)(scale->plane * scale->by_column[first + i]);
    return load_lanes((const char *)factors).re;
}

static void transform_columns(Fft *fft, int thread, int64_t first, int64_t count) {
    const Engine *engine = (Engine *)fft;
    const ColumnJob *job = &engine->job;
    int64_t end = first + count;
    uint64_t start =
        job->packed ? (uint64_t)(end * ELEMENT_BYTES / TILE_BYTES * engine->length) : 0;
    Background background = {job->from, .offset = end * ELEMENT_BYTES,
                             .packed_shift = job->packed ? engine->row_shift : 0, .next = start,
                             .end = end < engine->width ? start + (uint64_t)engine->length : 0};
    for (int64_t column = first; column < end; column += LANES) {
        int64_t columns = min64(LANES, end - column);
        Tile tile = {engine->inputs, engine->outputs, column * ELEMENT_BYTES,
                     column_factors(job->scale, column, columns)};
        if (columns == LANES)
            transform_tile(engine, &tile, work_of(engine, thread), &background);
        else
            transform_ragged_tile(engine, thread, &tile, columns);
    }
}

#endif
