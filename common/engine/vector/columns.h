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

static void order_rows(const Kernel *kernel, char *const *from, char *const *to, char **inputs,
                       char **outputs) {
    int64_t n = kernel->length;
    for (int64_t j = 0, step = n / kernel->first_radix; j < step; j++)
        for (int64_t row = j; row < n; row += step)
            *inputs++ = from[row];
    for (int64_t j = 0, step = n / kernel->last_radix; j < step; j++)
        for (int64_t row = j; row < n; row += step)
            *outputs++ = to[kernel->inverse ? -row & (n - 1) : row];
}

static void begin_plane(Fft *fft, const ColumnJob *job) {
    Kernel *kernel = (Kernel *)fft;
    kernel->job = *job;
    order_rows(kernel, job->from, job->to, kernel->inputs, kernel->outputs);
    Real *factors = kernel->factors;
    for (int64_t j = 0, step = kernel->length / kernel->first_radix; job->scale && j < step; j++)
        for (int64_t row = j; row < kernel->length; row += step)
            *factors++ = (Real)job->scale->by_row[row];
}

INLINE Lanes scaled(Lanes x, Vector factors) {
    return (Lanes){x.re * factors, x.im * factors};
}

/* A packed plane holds tile after tile, each as the Lanes that its butterflies load, in their
 * order. So it is read in one sweep, not a cache line from each row. */
INLINE char *packed_lanes(const Kernel *kernel, char *const *rows, int64_t offset, int64_t index) {
    int64_t position = offset * kernel->length + index * (int64_t)sizeof(Lanes);
    return rows[position / TILE_BYTES >> kernel->row_shift] +
           (position & (kernel->width * ELEMENT_BYTES - 1));
}

static void pack_columns(Fft *fft, int64_t first, int64_t count) {
    const Kernel *kernel = (Kernel *)fft;
    for (int64_t offset = first * ELEMENT_BYTES; offset < (first + count) * ELEMENT_BYTES;
         offset += sizeof(Lanes))
        for (int64_t i = 0; i < kernel->length; i += 16) {
            char *to = packed_lanes(kernel, kernel->job.to, offset, i);
            for (int k = 0; k < 16; k++, to += sizeof(Lanes)) {
                prefetch_tiles(kernel->inputs[i + k] + offset + TILE_BYTES, 1);
                Lanes x = load_lanes(kernel->inputs[i + k] + offset);
                store(to, x.re, false);
                store(to + VECTOR_BYTES, x.im, false);
            }
        }
}

INLINE void gather_columns(const Kernel *kernel, int radix, bool scale, bool packed, Tile tile,
                           Lanes *work, Prefetcher *prefetcher) {
    const Real *by_row = kernel->factors;
    const int32_t *place = kernel->place;
    for (int64_t i = 0, n = kernel->length; i < n;
         i += radix, tile.inputs += radix, by_row += radix) {
        const char *run = packed ? packed_lanes(kernel, kernel->job.from, tile.offset, i) : NULL;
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
            prefetch_step(prefetcher, false, WIDE_FIRST_PREFETCHES);
    }
}

INLINE void gather_at_any_radix(const Kernel *kernel, bool scale, bool packed, Tile tile,
                                Lanes *work, Prefetcher *prefetcher) {
    if (kernel->first_radix == 4)
        gather_columns(kernel, 4, scale, packed, tile, work, prefetcher);
    else if (kernel->first_radix == 8)
        gather_columns(kernel, 8, scale, packed, tile, work, prefetcher);
    else
        gather_columns(kernel, 16, scale, packed, tile, work, prefetcher);
}

INLINE void scatter_columns(const Kernel *kernel, int radix, Tile tile, const Lanes *work,
                            const Twiddle *twiddles, Prefetcher *prefetcher) {
    int64_t span = kernel->last_span;
    for (const Lanes *end = work + kernel->length / radix; work < end;
         work++, twiddles += radix - 1, tile.outputs += radix) {
#define IN(k) twiddled(work, span, twiddles, k)
#define OUT(k, value) store_lanes(tile.outputs[k] + tile.offset, value)
        DFT(radix, IN, OUT)
#undef IN
#undef OUT
        prefetch_step(prefetcher, false, radix == 16 ? WIDE_LAST_PREFETCHES : PREFETCHES);
    }
}

static void transform_tile(const Kernel *kernel, const Tile *tile, Lanes *work,
                           Prefetcher *shared) {
    Prefetcher prefetcher = *shared;
    if (kernel->job.packed)
        gather_at_any_radix(kernel, true, true, *tile, work, &prefetcher);
    else if (kernel->job.scale)
        gather_at_any_radix(kernel, true, false, *tile, work, &prefetcher);
    else
        gather_at_any_radix(kernel, false, false, *tile, work, &prefetcher);
    const Twiddle *twiddles = middle_stages(kernel, work, &prefetcher, false);
    if (kernel->last_radix == 8)
        scatter_columns(kernel, 8, *tile, work, twiddles, &prefetcher);
    else
        scatter_columns(kernel, 16, *tile, work, twiddles, &prefetcher);
    shared->next = prefetcher.next;
}

/* Fewer than LANES columns go through spare rows, so that no vector leaves the plane. */
static void transform_ragged_tile(const Kernel *kernel, int thread, const Tile *tile,
                                  int64_t columns) {
    int64_t n = kernel->length;
    char *const *spare = kernel->spare_rows + n * thread;
    size_t bytes = (size_t)(columns * ELEMENT_BYTES);
    for (int64_t i = 0; i < n; i++)
        memcpy(spare[i], tile->inputs[i] + tile->offset, bytes);
    transform_tile(kernel, &(Tile){spare, spare, 0, tile->factors}, work_of(kernel, thread),
                   &(Prefetcher){0});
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
    const Kernel *kernel = (Kernel *)fft;
    const ColumnJob *job = &kernel->job;
    int64_t end = first + count;
    uint64_t start =
        job->packed ? (uint64_t)(end * ELEMENT_BYTES / TILE_BYTES * kernel->length) : 0;
    Prefetcher prefetcher = {job->from, .offset = end * ELEMENT_BYTES,
                             .packed_shift = job->packed ? kernel->row_shift : 0, .next = start,
                             .end = end < kernel->width ? start + (uint64_t)kernel->length : 0};
    for (int64_t column = first; column < end; column += LANES) {
        int64_t columns = min64(LANES, end - column);
        Tile tile = {kernel->inputs, kernel->outputs, column * ELEMENT_BYTES,
                     column_factors(job->scale, column, columns)};
        if (columns == LANES)
            transform_tile(kernel, &tile, work_of(kernel, thread), &prefetcher);
        else
            transform_ragged_tile(kernel, thread, &tile, columns);
    }
}

#endif
