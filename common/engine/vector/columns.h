/* Transforms of a tile: LANES neighbouring columns. Decay and gather are part of the first stage,
 * and the scatter of the last. */
#ifndef FTBENCH_COLUMNS_H
#define FTBENCH_COLUMNS_H

#include "engine/fft.h"
#include "engine/vector/stages.h"

#include <stdlib.h>

typedef struct {
    Fft fft;
    Stages stages;
    int64_t width;
    int32_t *order;  /* by slot: its row */
    int32_t *result; /* by row: its position in a tile */
    Lanes *work;     /* by thread: the work buffer, then room for a ragged tile */
    char **spare_rows;
    /* The current plane, and its rows and their factors in the order that the butterflies want. */
    ColumnJob job;
    char **inputs, **outputs;
    Real *factors;
    char **pairs; /* that the first tiles read, twice over, as a prefetcher may overshoot */
    Holdings holdings;
} Columns;

typedef struct {
    char *const *inputs, *const *outputs; /* no outputs: the results stay in `work` */
    int64_t input_offset, output_offset;
    Vector factors; /* by column */
    Lanes *work;
    Prefetcher ahead;
} Tile;

static Lanes *column_work(const Columns *kernel, int thread) {
    return kernel->work + thread * (work_size(&kernel->stages) + kernel->stages.length);
}

/* A packed plane holds tile after tile, each as the Lanes that its butterflies load, in their
 * order. So it is read in one sweep, not a cache line from each row. Its sides are powers of two,
 * so a tile's offset and a slot's can be added. */
static int64_t packed_offset(const Columns *kernel, char *const *rows, int64_t position) {
    int64_t row_bytes = kernel->width * ELEMENT_BYTES;
    return (position >> __builtin_ctzll((uint64_t)row_bytes)) * (rows[1] - rows[0]) +
           (position & (row_bytes - 1));
}

static void begin_plane(Fft *fft, const ColumnJob *job) {
    Columns *kernel = (Columns *)fft;
    const Stages *stages = &kernel->stages;
    int64_t n = stages->length;
    char *const *from = job->from;
    kernel->job = *job;
    for (int64_t i = 0; i < n; i++) {
        kernel->inputs[i] = job->packed
                                ? from[0] + packed_offset(kernel, from, i * (int64_t)sizeof(Lanes))
                                : from[kernel->order[i]];
        kernel->pairs[i] = kernel->pairs[n + i] =
            job->packed ? from[0] + packed_offset(kernel, from, i * LINE_PAIR) : from[i];
        kernel->factors[i] = job->scale ? (Real)job->scale->by_row[kernel->order[i]] : 1;
    }
    char **output = kernel->outputs;
    for (int64_t j = 0; !job->tiles && j < stages->block; j++)
        for (int64_t row = j; row < n; row += stages->block)
            *output++ = job->to[row];
}

static void list_tiled_rows(const Fft *fft, char *tiles, char **rows) {
    const Columns *kernel = (const Columns *)fft;
    for (int64_t row = 0; row < kernel->stages.length; row++)
        rows[row] = tiles + kernel->result[row] * sizeof(Lanes);
}

static void pack_columns(Fft *fft, int64_t first, int64_t count) {
    const Columns *kernel = (Columns *)fft;
    char *const *rows = kernel->job.to;
    int64_t n = kernel->stages.length;
    for (int64_t offset = first * ELEMENT_BYTES; offset < (first + count) * ELEMENT_BYTES;
         offset += sizeof(Lanes))
        for (int64_t i = 0; i < n; i++) {
            char *to =
                rows[0] + packed_offset(kernel, rows, offset * n + i * (int64_t)sizeof(Lanes));
            prefetch(kernel->inputs[i] + offset + LINE_PAIR, sizeof(Lanes));
            Lanes x = load_lanes(kernel->inputs[i] + offset);
            store(to, x.re, false);
            store(to + VECTOR_BYTES, x.im, false);
        }
}

INLINE Lanes scaled(Lanes x, Vector factors) {
    return (Lanes){x.re * factors, x.im * factors};
}

/* The first stage of the block that begins at slot `start`. */
INLINE void gather_columns(const Columns *kernel, int radix, bool scale, bool packed, Tile *tile,
                           int64_t start, Lanes *x) {
    const Real *by_row = kernel->factors + start;
    char *const *rows = tile->inputs + start;
    int64_t offset = tile->input_offset;
    Vector factors = tile->factors;
    Prefetcher ahead = tile->ahead;
    for (const Lanes *end = x + kernel->stages.block; x < end;
         x += radix, by_row += radix, rows += radix, pass_butterfly(&ahead, radix)) {
#define LOADED(k)                                                                                  \
    (fetch_with_input(&ahead, radix, k),                                                           \
     packed ? load_split(rows[k] + offset) : load_lanes(rows[k] + offset))
#define IN(k) (scale ? scaled(LOADED(k), factors * by_row[k]) : LOADED(k))
#define OUT(k, value) x[k] = (value)
        DFT(radix, IN, OUT)
#undef LOADED
#undef IN
#undef OUT
    }
    tile->ahead = ahead;
}

INLINE void gather_at_any_radix(const Columns *kernel, bool scale, bool packed, Tile *tile,
                                int64_t start, Lanes *block) {
    if (kernel->stages.radices[0] == 4)
        gather_columns(kernel, 4, scale, packed, tile, start, block);
    else if (kernel->stages.radices[0] == 8)
        gather_columns(kernel, 8, scale, packed, tile, start, block);
    else
        gather_columns(kernel, 16, scale, packed, tile, start, block);
}

APART void begin_block(const Columns *kernel, Tile *tile, int64_t start, Lanes *block) {
    if (kernel->job.packed)
        gather_at_any_radix(kernel, true, true, tile, start, block);
    else if (kernel->job.scale)
        gather_at_any_radix(kernel, true, false, tile, start, block);
    else
        gather_at_any_radix(kernel, false, false, tile, start, block);
}

INLINE void finish_columns(const Stages *stages, int radix, bool in_place, Tile tile) {
    int64_t span = stages->block_pitch;
    const Twiddle *twiddles = stages->last_twiddles;
    for (Lanes *x = tile.work, *end = x + stages->block; x < end;
         x++, twiddles += radix - 1, pass_butterfly(&tile.ahead, radix)) {
#define IN(k) (fetch_with_input(&tile.ahead, radix, k), twiddled(x, span, twiddles, k))
#define OUT(k, value)                                                                              \
    (in_place ? (void)(x[(k)*span] = (value))                                                      \
              : store_lanes(tile.outputs[k] + tile.output_offset, value, false))
        DFT(radix, IN, OUT)
#undef IN
#undef OUT
        if (!in_place)
            tile.outputs += radix;
    }
}

APART void finish_tile(const Stages *stages, const Tile *tile) {
    if (last_radix(stages) == 8 && tile->outputs)
        finish_columns(stages, 8, false, *tile);
    else if (last_radix(stages) == 8)
        finish_columns(stages, 8, true, *tile);
    else if (tile->outputs)
        finish_columns(stages, 16, false, *tile);
    else
        finish_columns(stages, 16, true, *tile);
}

static void transform_tile(const Columns *kernel, Tile tile) {
    const Stages *stages = &kernel->stages;
    Lanes *block = tile.work;
    for (int64_t start = 0; start < stages->length;
         start += stages->block, block += stages->block_pitch) {
        begin_block(kernel, &tile, start, block);
        if (stages->count > 2)
            middle_stages(stages, block, &tile.ahead);
    }
    finish_tile(stages, &tile);
}

/* Fewer than LANES columns go through spare rows, so that no vector leaves the plane. */
static void transform_ragged_tile(const Columns *kernel, int thread, const Tile *tile,
                                  int64_t columns) {
    int64_t n = kernel->stages.length;
    char *const *spare = kernel->spare_rows + n * thread;
    size_t bytes = (size_t)(columns * ELEMENT_BYTES);
    for (int64_t i = 0; i < n; i++)
        memcpy(spare[i], tile->inputs[i] + tile->input_offset, bytes);
    transform_tile(kernel, (Tile){.inputs = spare,
                                  .outputs = spare,
                                  .factors = tile->factors,
                                  .work = tile->work,
                                  .ahead = tile->ahead});
    for (int64_t i = 0; i < n; i++)
        memcpy(tile->outputs[i] + tile->output_offset, spare[i], bytes);
}

/* Laid out like a row, so that they are shuffled into the same lanes. */
static Vector column_factors(const Scale *scale, int64_t first, int64_t count) {
    Real factors[2 * LANES] = {0};
    for (int64_t i = 0; scale && i < count; i++)
        factors[2 * i] = (Real)(scale->plane * scale->by_column[first + i]);
    return load_lanes((const char *)factors).re;
}

/* Of the tile that lies `offset` bytes along the rows. */
static int64_t input_offset(const Columns *kernel, int64_t offset) {
    return kernel->job.packed
               ? packed_offset(kernel, kernel->job.from, offset * kernel->stages.length)
               : offset;
}

/* For the next pair of lines along the rows, or the next plane's first. Narrow tiles each take a
 * part of the rows, so that memory is still read in whole pairs. */
static Prefetcher prefetcher_for(const Columns *kernel, int64_t offset) {
    int64_t part = offset % LINE_PAIR;
    int64_t next = offset - part + LINE_PAIR;
    return (Prefetcher){.pairs = kernel->pairs + part * kernel->stages.length / LINE_PAIR,
                        .offset = next < kernel->width * ELEMENT_BYTES ? input_offset(kernel, next)
                                                                       : kernel->job.to_next_plane};
}

static void transform_columns(Fft *fft, int thread, int64_t first, int64_t count) {
    const Columns *kernel = (Columns *)fft;
    const ColumnJob *job = &kernel->job;
    for (int64_t column = first, end = first + count; column < end; column += LANES) {
        int64_t columns = min64(LANES, end - column);
        int64_t offset = column * ELEMENT_BYTES;
        Tile tile = {.inputs = kernel->inputs,
                     .outputs = job->tiles ? NULL : kernel->outputs,
                     .input_offset = input_offset(kernel, offset),
                     .output_offset = offset,
                     .factors = column_factors(job->scale, column, columns),
                     .work = job->tiles ? (Lanes *)(job->tiles + column / LANES * fft->tile_pitch)
                                        : column_work(kernel, thread),
                     .ahead = prefetcher_for(kernel, offset)};
        if (columns == LANES)
            transform_tile(kernel, tile);
        else
            transform_ragged_tile(kernel, thread, &tile, columns);
    }
}

static void destroy_columns(Fft *fft) {
    holdings_free(&((Columns *)fft)->holdings);
    free(fft);
}

static Fft *create_columns(FftShape shape) {
    Columns *kernel = try_allocate(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    int64_t n = shape.length;
    Holdings *holdings = &kernel->holdings;
    const Stages *stages = &kernel->stages;
    kernel->stages = plan_stages(n, holdings);
    bool packs = shape.width * ELEMENT_BYTES >= LINE_PAIR &&
                 __builtin_popcountll((uint64_t)(shape.width * n)) == 1;
    kernel->fft =
        (Fft){.block = LINE_PAIR / ELEMENT_BYTES,
              .begin_plane = begin_plane,
              .columns = transform_columns,
              .destroy = destroy_columns,
              .pack = packs ? pack_columns : NULL,
              .tile_columns = LANES,
              .tile_pitch =
                  (ceil_div(work_size(stages) * (int64_t)sizeof(Lanes), LINE_PAIR) | 1) * LINE_PAIR,
              .list_tiled_rows = list_tiled_rows};
    kernel->width = shape.width;
    kernel->order = hold(holdings, n, sizeof *kernel->order);
    kernel->result = hold(holdings, n, sizeof *kernel->result);
    kernel->work = hold(holdings, shape.threads * (work_size(stages) + n), sizeof(Lanes));
    kernel->spare_rows = hold(holdings, shape.threads * n, sizeof(char *));
    kernel->inputs = hold(holdings, n, sizeof(char *));
    kernel->outputs = hold(holdings, n, sizeof(char *));
    kernel->factors = hold(holdings, n, sizeof(Real));
    kernel->pairs = hold(holdings, 2 * n, sizeof(char *));
    if (holdings->failed) {
        destroy_columns(&kernel->fft);
        return NULL;
    }
    for (int64_t i = 0; i < n; i++) {
        kernel->order[i] = (int32_t)input_of(stages, i, shape.inverse);
        kernel->result[i] = (int32_t)position_of(stages, i);
        for (int thread = 0; thread < shape.threads; thread++)
            kernel->spare_rows[thread * n + i] =
                (char *)(column_work(kernel, thread) + work_size(stages) + i);
    }
    return &kernel->fft;
}

#endif
