/* Transforms of a tile: LANES neighbouring columns. Decay and gather are part of the first stage,
 * and the scatter of the last. */
#ifndef FTBENCH_COLUMNS_H
#define FTBENCH_COLUMNS_H

#include "engine/fft.h"
#include "engine/vector/primes.h"

#include <stdlib.h>

typedef struct {
    Fft fft;
    Stages stages;
    int64_t width;
    int32_t *result; /* by row: its position in a tile */
    Lanes *work; /* by thread: the work buffer, room for a ragged tile, and the stages' scratch */
    char **scratch_rows;
    /* The current plane, and its rows and their factors in the order that the butterflies want. */
    ColumnJob job;
    char **inputs, **outputs;
    Real *factors;
    char **pairs; /* that the first tiles read, several times over, as a prefetcher may overshoot */
    Allocations allocations;
} Columns;

static int64_t column_work_size(const Stages *stages) {
    return work_size(stages) + stages->length + stages->scratch_size;
}

static Lanes *column_work(const Columns *kernel, int thread) {
    return kernel->work + thread * column_work_size(&kernel->stages);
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
                                : from[stages->input[i]];
        kernel->pairs[i] = kernel->pairs[n + i] = kernel->pairs[2 * n + i] =
            job->packed ? from[0] + packed_offset(kernel, from, i * LINE_PAIR) : from[i];
    }
    for (int64_t i = 0; job->scale && i < n; i++)
        kernel->factors[i] = (Real)job->scale->by_row[stages->input[i]];
    char **output = kernel->outputs;
    for (int64_t j = 0; !job->tiles && j < stages->block; j++)
        for (int64_t slot = j; slot < n; slot += stages->block)
            *output++ = job->to[stages->output[slot]];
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

static void transform_tile(const Columns *kernel, Gathering gathering, Tile *tile, Lanes *work) {
    const Stages *stages = &kernel->stages;
    begin_transform(stages, stages_of_radix[stages->radices[0]].gather[gathering], tile, work);
    finish_transform(stages, tile, work);
}

/* Fewer than LANES columns go through scratch rows, so that no vector leaves the plane. So do the
 * columns that need factors, if their first radix has no stage for those. */
static void transform_aside(const Columns *kernel, int thread, Tile *tile, Lanes *work,
                            int64_t columns) {
    int64_t n = kernel->stages.length;
    char *const *scratch = kernel->scratch_rows + n * thread;
    Tile aside = {.inputs = scratch,
                  .outputs = tile->outputs,
                  .output_offset = tile->output_offset,
                  .ahead = tile->ahead,
                  .scratch = tile->scratch};
    for (int64_t i = 0; i < n; i++) {
        Pair pair = load_elements(tile->inputs[i] + tile->input_offset, columns);
        *(Lanes *)scratch[i] = (Lanes){pair.low, pair.high};
    }
    for (int64_t i = 0; kernel->job.scale && i < n; i++) {
        Lanes x = load_lanes(scratch[i]);
        Vector factors = tile->by_column * tile->by_row[i];
        store_lanes(scratch[i], (Lanes){x.re * factors, x.im * factors}, false);
    }
    bool is_ragged = columns < LANES && tile->outputs;
    if (is_ragged) {
        aside.outputs = scratch;
        aside.output_offset = 0;
    }
    transform_tile(kernel, PLAIN, &aside, work);
    for (int64_t i = 0; is_ragged && i < n; i++)
        store_elements(tile->outputs[i] + tile->output_offset,
                       (Pair){load(scratch[i]), load(scratch[i] + VECTOR_BYTES)}, columns);
}

/* Laid out like a row, so that they are shuffled into the same lanes. */
static Vector column_factors(const Scale *scale, int64_t first, int64_t count) {
    Real factors[2 * LANES] = {0};
    for (int64_t i = 0; i < count; i++)
        factors[2 * i] = (Real)(scale->plane * scale->by_column[first + i]);
    return load_lanes((const char *)factors).re;
}

/* Of the tile that lies `offset` bytes along the rows. */
static int64_t input_offset(const Columns *kernel, int64_t offset) {
    return kernel->job.packed
               ? packed_offset(kernel, kernel->job.from, offset * kernel->stages.length)
               : offset;
}

/* From a tile to the lines that are fetched meanwhile. Rows that start inside a cache line reach
 * one line further, which a short column has the room to fetch early. */
static int64_t lead_of(const Columns *kernel) {
    enum { LONGEST_SHORT = 512 };
    bool is_ragged = kernel->width * ELEMENT_BYTES % CACHE_LINE;
    bool is_wide = kernel->width * ELEMENT_BYTES > LINE_PAIR;
    return is_ragged && is_wide && kernel->stages.length <= LONGEST_SHORT ? 2 * LINE_PAIR
                                                                          : LINE_PAIR;
}

/* For a later pair of lines along the rows, or else in the next plane. Narrow tiles each take a
 * part of the rows, so that memory is still read in whole pairs. */
static Prefetcher prefetcher_for(const Columns *kernel, int64_t offset) {
    enum { SMALL_PLANE = 16 * KIB }; /* whose next tile would be needed before it has come */
    int64_t part = offset % LINE_PAIR;
    char *const *pairs = kernel->pairs + part * kernel->stages.length / LINE_PAIR;
    if (kernel->width * kernel->stages.length * ELEMENT_BYTES < SMALL_PLANE)
        return (Prefetcher){pairs, input_offset(kernel, offset - part) + kernel->job.to_next_plane};
    int64_t next = offset - part + lead_of(kernel);
    int64_t beyond = next - round_up(kernel->width * ELEMENT_BYTES, LINE_PAIR);
    return (Prefetcher){.pairs = pairs,
                        .offset = beyond < 0 ? input_offset(kernel, next)
                                             : kernel->job.to_next_plane + beyond};
}

static void transform_columns(Fft *fft, int thread, int64_t first, int64_t count) {
    const Columns *kernel = (Columns *)fft;
    const ColumnJob *job = &kernel->job;
    const Radix *first_radix = &stages_of_radix[kernel->stages.radices[0]];
    int64_t row_bytes = kernel->width * ELEMENT_BYTES;
    Gathering gathering = job->packed ? PACKED_AND_SCALED : job->scale ? SCALED : PLAIN;
    for (int64_t column = first, end = first + count; column < end; column += LANES) {
        int64_t columns = min64(LANES, end - column);
        /* Out of place, a ragged last tile can overlap the one before it. */
        int64_t start = column;
        if (columns < LANES && end >= LANES && !job->tiles && job->is_out_of_place) {
            start = end - LANES;
            columns = LANES;
        }
        int64_t offset = start * ELEMENT_BYTES;
        int64_t next = offset + lead_of(kernel);
        Tile tile = {.inputs = kernel->inputs,
                     .outputs = job->tiles ? NULL : kernel->outputs,
                     .input_offset = input_offset(kernel, offset),
                     .output_offset = offset,
                     .next_output_offset = next < row_bytes
                                               ? next
                                               : (next - row_bytes) / LINE_PAIR * LINE_PAIR +
                                                     offset % LINE_PAIR + job->to_next_target,
                     .streams = job->streams && offset % CACHE_LINE == 0,
                     .by_row = kernel->factors,
                     .ahead = prefetcher_for(kernel, offset),
                     .scratch = column_work(kernel, thread + 1) - kernel->stages.scratch_size};
        if (job->scale)
            tile.by_column = column_factors(job->scale, start, columns);
        Lanes *work = job->tiles ? (Lanes *)(job->tiles + column / LANES * fft->tile_pitch)
                                 : column_work(kernel, thread);
        if (columns == LANES && first_radix->gather[gathering])
            transform_tile(kernel, gathering, &tile, work);
        else
            transform_aside(kernel, thread, &tile, work, columns);
    }
}

static void destroy_columns(Fft *fft) {
    allocations_free(&((Columns *)fft)->allocations);
    free(fft);
}

static Fft *create_columns(FftShape shape) {
    Columns *kernel = try_allocate(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    int64_t n = shape.length;
    Allocations *allocations = &kernel->allocations;
    const Stages *stages = &kernel->stages;
    kernel->stages = plan_stages(n, shape.inverse, allocations);
    bool packs = stages_of_radix[stages->radices[0]].gather[PACKED_AND_SCALED] &&
                 shape.width * ELEMENT_BYTES >= LINE_PAIR && n > 1 &&
                 __builtin_popcountll((uint64_t)(shape.width * n)) == 1;
    kernel->fft =
        (Fft){.at_once = LINE_PAIR / ELEMENT_BYTES,
              .streams = sizeof(Lanes) >= CACHE_LINE,
              .prefetches = true,
              .begin_plane = begin_plane,
              .columns = transform_columns,
              .destroy = destroy_columns,
              .pack = packs ? pack_columns : NULL,
              .tile_columns = LANES,
              .tile_pitch =
                  (ceil_div(work_size(stages) * (int64_t)sizeof(Lanes), LINE_PAIR) | 1) * LINE_PAIR,
              .list_tiled_rows = list_tiled_rows};
    kernel->width = shape.width;
    kernel->result = allocate_in(allocations, n, sizeof *kernel->result);
    kernel->work =
        allocate_in(allocations, shape.threads * column_work_size(stages), sizeof(Lanes));
    kernel->scratch_rows = allocate_in(allocations, shape.threads * n, sizeof(char *));
    kernel->inputs = allocate_in(allocations, n, sizeof(char *));
    kernel->outputs = allocate_in(allocations, n, sizeof(char *));
    kernel->factors = allocate_in(allocations, n, sizeof(Real));
    kernel->pairs = allocate_in(allocations, MOST_OVERSHOOT * n, sizeof(char *));
    if (allocations->failed) {
        destroy_columns(&kernel->fft);
        return NULL;
    }
    for (int64_t i = 0; i < n; i++) {
        kernel->result[stages->output[i]] = (int32_t)position_of(stages, i);
        for (int thread = 0; thread < shape.threads; thread++)
            kernel->scratch_rows[thread * n + i] =
                (char *)(column_work(kernel, thread) + work_size(stages) + i);
    }
    return &kernel->fft;
}

#endif
