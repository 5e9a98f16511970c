/* Transforms that drop the higher modes. Along columns that costs nothing: the dropped rows are one
 * scratch row, which is written and forgotten, or read as zeros. Rows pass through scratch rows.
 * The two modes that fold into a Nyquist mode have a scratch row each. */
#include "base/integers.h"
#include "base/memory.h"
#include "engine/fft.h"
#include "geometry/padding.h"
#include "machine/stores.h"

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
    char *scratch;
    bool folds;
    char *nyquist; /* its row, in the plane whose columns are under way */
    char **rows;
    double *by_row;
    Scale scale;
    Allocations allocations;
} Kept;

static int64_t place_of(const Kept *kept, int64_t mode) {
    return mode < kept->low ? mode : mode + kept->all - kept->low - kept->high;
}

/* to = (a + b) * factor. With `a` for `b` too, a factor of 1/4 halves it. */
static void mix(const Kept *kept, char *to, const char *a, const char *b, float factor,
                int64_t elements) {
    int64_t count = elements * kept->element_bytes / real_bytes(kept->shape.element.precision);
    bool is_double = kept->shape.element.precision == PRECISION_DOUBLE;
    for (int64_t i = 0; is_double && i < count; i++)
        ((double *)to)[i] = (((const double *)a)[i] + ((const double *)b)[i]) * factor;
    for (int64_t i = 0; !is_double && i < count; i++)
        ((float *)to)[i] = (((const float *)a)[i] + ((const float *)b)[i]) * factor;
}

static void set_nyquist_rows_aside(Kept *kept) {
    int64_t positive = kept->low;
    int64_t negative = kept->all - kept->high;
    kept->nyquist = kept->rows[negative];
    kept->rows[positive] = kept->scratch + kept->pitch;
    kept->rows[negative] = kept->scratch + 2 * kept->pitch;
    kept->by_row[positive] = kept->by_row[negative];
    if (!kept->shape.inverse)
        return;
    mix(kept, kept->rows[positive], kept->nyquist, kept->nyquist, 0.25F, kept->shape.width);
    kept->rows[negative] = kept->rows[positive];
}

/* In a whole spectrum. A real row has only the positive mode, and the negative is its conjugate. */
static void fold_row(const Kept *kept, char *row) {
    int64_t bytes = kept->element_bytes;
    char *positive = row + (kept->shape.halved ? kept->low - 1 : kept->low) * bytes;
    char *negative = kept->shape.halved ? positive : row + (kept->all - kept->high) * bytes;
    if (kept->shape.inverse) {
        mix(kept, negative, negative, negative, 0.25F, 1);
        memmove(positive, negative, (size_t)bytes);
    } else {
        mix(kept, negative, negative, positive, 1, 1);
    }
    int real = real_bytes(kept->shape.element.precision);
    for (int64_t at = real; kept->shape.halved && at < bytes; at += 2 * (int64_t)real)
        memset(positive + at, 0, (size_t)real);
}

static void begin_plane(Fft *fft, const ColumnJob *job) {
    Kept *kept = (Kept *)fft;
    ColumnJob whole = *job;
    char *const **spectrum = kept->shape.inverse ? &whole.from : &whole.to;
    for (int64_t row = 0; row < kept->all; row++)
        kept->rows[row] = kept->scratch;
    for (int64_t mode = 0; mode < kept->low + kept->high; mode++) {
        kept->rows[place_of(kept, mode)] = (*spectrum)[mode];
        kept->by_row[place_of(kept, mode)] = job->scale ? job->scale->by_row[mode] : 1;
    }
    if (kept->folds)
        set_nyquist_rows_aside(kept);
    *spectrum = kept->rows;
    if (job->scale) {
        kept->scale = *job->scale;
        kept->scale.by_row = kept->by_row;
        whole.scale = &kept->scale;
    }
    kept->whole->begin_plane(kept->whole, &whole);
}

static void transform_columns(Fft *fft, int thread, int64_t first, int64_t count) {
    const Kept *kept = (Kept *)fft;
    kept->whole->columns(kept->whole, thread, first, count);
    int64_t at = first * kept->element_bytes;
    if (kept->folds && !kept->shape.inverse)
        mix(kept, kept->nyquist + at, kept->rows[kept->low] + at,
            kept->rows[kept->all - kept->high] + at, 1, count);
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
    char *scratch = kept->scratch + thread * fft->at_once * kept->pitch;
    RowJob whole[MOST_ROWS_AT_ONCE] = {0};
    for (int64_t i = 0; i < count; i++) {
        char *row = scratch + i * kept->pitch;
        whole[i] = jobs[i];
        if (kept->shape.inverse) {
            whole[i].from = memcpy(row, jobs[i].from, (size_t)low);
            memcpy(row + far, jobs[i].from + low, (size_t)high);
            if (kept->folds)
                fold_row(kept, row);
        } else {
            whole[i].to = row;
            whole[i].stream = false;
        }
    }
    kept->whole->rows(kept->whole, thread, whole, count);
    for (int64_t i = 0; !kept->shape.inverse && i < count; i++) {
        if (kept->folds)
            fold_row(kept, whole[i].to);
        copy_bytes(jobs[i].to, whole[i].to, low, jobs[i].stream);
        copy_bytes(jobs[i].to + low, whole[i].to + far, high, jobs[i].stream);
    }
}

static void destroy(Fft *fft) {
    Kept *kept = (Kept *)fft;
    kept->whole->destroy(kept->whole);
    allocations_free(&kept->allocations);
    free(kept);
}

Fft *keeping_modes(Fft *whole, FftShape shape, Line line) {
    Kept *kept = whole ? try_allocate(1, sizeof *kept) : NULL;
    if (!kept) {
        if (whole)
            whole->destroy(whole);
        return NULL;
    }
    bool folds = folds_nyquist(line);
    /* In tiles, the modes can be neither spread out nor folded. */
    bool has_tiles = shape.width ? shape.inverse || !folds : !shape.inverse;
    *kept = (Kept){.fft = {.at_once = whole->at_once,
                           .prefetches = whole->prefetches,
                           .begin_plane = begin_plane,
                           .columns = transform_columns,
                           .rows = transform_rows,
                           .destroy = destroy,
                           .tile_columns = has_tiles ? whole->tile_columns : 0,
                           .tile_pitch = whole->tile_pitch,
                           .list_tiled_rows = list_tiled_rows},
                   .whole = whole,
                   .shape = shape,
                   .folds = folds,
                   .low = spectrum_length(line) - negative_modes(line),
                   .high = negative_modes(line),
                   .all = line.halved ? line.length / 2 + 1 : line.length,
                   .element_bytes = (shape.width ? value_bytes : element_bytes)(shape.element)};
    kept->pitch = padded_row_bytes((shape.width ? shape.width : kept->all) * kept->element_bytes);
    kept->scratch =
        allocate_in(&kept->allocations,
                    shape.width ? 1 + 2 * folds : shape.threads * whole->at_once, kept->pitch);
    kept->rows = allocate_in(&kept->allocations, shape.width ? kept->all : 0, sizeof *kept->rows);
    kept->by_row =
        allocate_in(&kept->allocations, shape.width ? kept->all : 0, sizeof *kept->by_row);
    if (!kept->allocations.failed)
        return &kept->fft;
    destroy(&kept->fft);
    return NULL;
}
