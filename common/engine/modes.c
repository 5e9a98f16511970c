/* Transforms that drop the higher modes. Along columns that costs nothing: the dropped rows are one
 * spare row, which is written and forgotten, or read as zeros. Rows pass through spare rows. */
#include "base/integers.h"
#include "base/memory.h"
#include "base/padding.h"
#include "base/stores.h"
#include "engine/fft.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Fft fft;
    Fft *whole;
    FftShape shape;
    int64_t low, high; /* the kept modes at the start and at the end of the whole spectrum */
    int64_t all;
    int element_bytes;
    int64_t pitch;
    char *spare;
    char **rows;
    double *by_row;
    Scale scale;
    Holdings holdings;
} Kept;

static int64_t place_of(const Kept *kept, int64_t mode) {
    return mode < kept->low ? mode : mode + kept->all - kept->low - kept->high;
}

static void begin_plane(Fft *fft, const ColumnJob *job) {
    Kept *kept = (Kept *)fft;
    ColumnJob whole = *job;
    char *const **spectrum = kept->shape.inverse ? &whole.from : &whole.to;
    for (int64_t row = 0; row < kept->all; row++)
        kept->rows[row] = kept->spare;
    for (int64_t mode = 0; mode < kept->low + kept->high; mode++) {
        kept->rows[place_of(kept, mode)] = (*spectrum)[mode];
        kept->by_row[place_of(kept, mode)] = job->scale ? job->scale->by_row[mode] : 1;
    }
    *spectrum = kept->rows;
    if (job->scale) {
        kept->scale = *job->scale;
        kept->scale.by_row = kept->by_row;
        whole.scale = &kept->scale;
    }
    kept->whole->begin_plane(kept->whole, &whole);
}

static void transform_columns(Fft *fft, int thread, int64_t first, int64_t count) {
    Fft *whole = ((Kept *)fft)->whole;
    whole->columns(whole, thread, first, count);
}

static void list_tiled_rows(const Fft *fft, char *tiles, char **rows) {
    const Kept *kept = (const Kept *)fft;
    kept->whole->list_tiled_rows(kept->whole, tiles, rows);
    for (int64_t mode = kept->low; !kept->shape.inverse && mode < kept->low + kept->high; mode++)
        rows[mode] = rows[place_of(kept, mode)];
}

static void transform_rows(Fft *fft, int thread, const RowJob *jobs, int64_t count) {
    const Kept *kept = (Kept *)fft;
    int64_t low = kept->low * kept->element_bytes;
    int64_t high = kept->high * kept->element_bytes;
    int64_t far = kept->all * kept->element_bytes - high;
    char *spare = kept->spare + thread * fft->block * kept->pitch;
    RowJob whole[MOST_ROWS_AT_ONCE] = {0};
    for (int64_t i = 0; i < count; i++) {
        char *row = spare + i * kept->pitch;
        whole[i] = jobs[i];
        if (kept->shape.inverse) {
            whole[i].from = memcpy(row, jobs[i].from, (size_t)low);
            memcpy(row + far, jobs[i].from + low, (size_t)high);
        } else {
            whole[i].to = row;
            whole[i].stream = false;
        }
    }
    kept->whole->rows(kept->whole, thread, whole, count);
    for (int64_t i = 0; !kept->shape.inverse && i < count; i++) {
        copy_bytes(jobs[i].to, whole[i].to, low, jobs[i].stream);
        copy_bytes(jobs[i].to + low, whole[i].to + far, high, jobs[i].stream);
    }
}

static void destroy(Fft *fft) {
    Kept *kept = (Kept *)fft;
    kept->whole->destroy(kept->whole);
    holdings_free(&kept->holdings);
    free(kept);
}

Fft *keeping_modes(Fft *whole, FftShape shape, Line line) {
    Kept *kept = whole ? try_allocate(1, sizeof *kept) : NULL;
    if (!kept) {
        if (whole)
            whole->destroy(whole);
        return NULL;
    }
    *kept = (Kept){.fft = {.block = whole->block,
                           .prefetches = whole->prefetches,
                           .begin_plane = begin_plane,
                           .columns = transform_columns,
                           .rows = transform_rows,
                           .destroy = destroy,
                           .tile_columns = shape.width || !shape.inverse ? whole->tile_columns : 0,
                           .tile_pitch = whole->tile_pitch,
                           .list_tiled_rows = list_tiled_rows},
                   .whole = whole,
                   .shape = shape,
                   .low = spectrum_length(line) - negative_modes(line),
                   .high = negative_modes(line),
                   .all = line.real ? line.length / 2 + 1 : line.length,
                   .element_bytes = shape.element_bytes / (shape.real_elements ? 2 : 1)};
    kept->pitch = padded_row_bytes((shape.width ? shape.width : kept->all) * kept->element_bytes);
    kept->spare =
        hold(&kept->holdings, shape.width ? 1 : shape.threads * whole->block, kept->pitch);
    kept->rows = hold(&kept->holdings, shape.width ? kept->all : 0, sizeof *kept->rows);
    kept->by_row = hold(&kept->holdings, shape.width ? kept->all : 0, sizeof *kept->by_row);
    if (!kept->holdings.failed)
        return &kept->fft;
    destroy(&kept->fft);
    return NULL;
}
