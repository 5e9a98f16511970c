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
    for (int64_t j = 0; j < n / 8; j++)
        for (int64_t row = j; row < n; row += n / 8)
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

INLINE void gather_columns(const Engine *engine, int radix, bool scale, Tile tile, Lanes *work,
                           Background *background) {
    const Real *by_row = engine->factors;
    const int32_t *place = engine->place;
    for (char *const *end = tile.inputs + engine->length; tile.inputs < end;
         tile.inputs += radix, by_row += radix) {
        Lanes *x = work + *place++;
#define LOADED(k) load_lanes(tile.inputs[k] + tile.offset)
#define IN(k) (scale ? scaled(LOADED(k), tile.factors * by_row[k]) : LOADED(k))
#define OUT(k, value) x[k] = (value)
        DFT(radix, IN, OUT)
#undef LOADED
#undef IN
#undef OUT
        background_step(background, false, FIRST_STAGE_PREFETCHES);
    }
}

INLINE void gather_at_any_radix(const Engine *engine, bool scale, Tile tile, Lanes *work,
                                Background *background) {
    if (engine->first_radix == 4)
        gather_columns(engine, 4, scale, tile, work, background);
    else if (engine->first_radix == 8)
        gather_columns(engine, 8, scale, tile, work, background);
    else
        gather_columns(engine, 16, scale, tile, work, background);
}

INLINE void scatter_columns(const Engine *engine, Tile tile, const Lanes *work,
                            const Twiddle *twiddles, Background *background) {
    int64_t span = engine->eighth;
    for (const Lanes *end = work + engine->length / 8; work < end;
         work++, twiddles += 7, tile.outputs += 8) {
#define IN(k) twiddled(work, span, twiddles, k)
#define OUT(k, value) store_lanes(tile.outputs[k] + tile.offset, value)
        DFT8(IN, OUT, 0, 1)
#undef IN
#undef OUT
        background_step(background, false, LAST_STAGE_PREFETCHES);
    }
}

static void transform_tile(const Engine *engine, const Tile *tile, Lanes *work,
                           Background *shared) {
    Background background = *shared;
    if (engine->job.scale)
        gather_at_any_radix(engine, true, *tile, work, &background);
    else
        gather_at_any_radix(engine, false, *tile, work, &background);
    scatter_columns(engine, *tile, work, middle_stages(engine, work, &background, false),
                    &background);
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
    Background background = {job->from, job->to == job->from ? NULL : job->to,
                             .offset = end * ELEMENT_BYTES,
                             .end = end < engine->width ? engine->length : 0};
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
