/* Cosine and sine transforms along columns. Each real number of a row has a column of its own, and
 * two columns share a lane. Those belong to the same component, since each gets the other's
 * rounding errors. */
#ifndef FTBENCH_REAL_COLUMNS_H
#define FTBENCH_REAL_COLUMNS_H

#include "engine/vector/lane_line.h"

typedef struct {
    Fft fft;
    FftShape shape;
    LaneLine line;
    Lanes *work; /* by thread: the line's work buffer, then the scratch */
    ColumnJob job;
    char **pairs; /* the rows, several times over, as a prefetcher may overshoot */
    Allocations allocations;
} RealColumns;

/* Some neighbouring columns, in Reals. */
typedef struct {
    int64_t start, count;
} Part;

static void begin_real_plane(Fft *fft, const ColumnJob *job) {
    RealColumns *kernel = (RealColumns *)fft;
    int64_t n = kernel->line.length;
    int64_t count = MOST_OVERSHOOT * kernel->line.stages.length;
    kernel->job = *job;
    for (int64_t done = 0; done < count; done += n)
        memcpy(kernel->pairs + done, job->from, (size_t)min64(n, count - done) * sizeof(char *));
}

static Vector part_factors(const RealColumns *kernel, Part part) {
    const Scale *scale = kernel->job.scale;
    Vector factors = {0};
    for (int64_t i = 0; i < part.count; i++)
        factors[i] = (Real)(scale->plane *
                            scale->by_column[(part.start + i) >> kernel->shape.element.is_complex]);
    return factors;
}

APART void take_columns(const RealColumns *kernel, Part re, Part im, Lanes *work) {
    char *const *rows = kernel->job.from;
    const int32_t *in = kernel->line.in;
    int64_t n = kernel->line.length;
    for (int64_t i = 0; i < n; i++)
        work[in[i]] = (Lanes){load_some(rows[i] + re.start * REAL_BYTES, re.count),
                              load_some(rows[i] + im.start * REAL_BYTES, im.count)};
    if (!kernel->job.scale)
        return;
    Lanes factors = {part_factors(kernel, re), part_factors(kernel, im)};
    for (int64_t i = 0; i < n; i++) {
        Real by_row = (Real)kernel->job.scale->by_row[i];
        work[in[i]] =
            (Lanes){work[in[i]].re * (factors.re * by_row), work[in[i]].im * (factors.im * by_row)};
    }
}

/* Meanwhile it fetches what lies `next` bytes into each row. */
APART void give_columns(const RealColumns *kernel, Part re, Part im, const Lanes *work,
                        int64_t next) {
    char *const *rows = kernel->job.to;
    const int32_t *out = kernel->line.out;
    bool streams =
        kernel->job.streams && im.count == LANES && re.start % LANES == 0 && im.start % LANES == 0;
    for (int64_t i = 0, n = kernel->line.length; i < n; i++) {
        char *row = rows[i];
        Lanes x = work[out[i]];
        if (streams) {
            store(row + re.start * REAL_BYTES, x.re, true);
            store(row + im.start * REAL_BYTES, x.im, true);
            continue;
        }
        prefetch(row + next, sizeof(Lanes));
        store_some(row + re.start * REAL_BYTES, x.re, re.count);
        store_some(row + im.start * REAL_BYTES, x.im, im.count);
    }
}

/* The first half of the points goes into the real parts, and the second into the imaginary ones. */
static void transform_real_columns(Fft *fft, int thread, int64_t first, int64_t count) {
    const RealColumns *kernel = (RealColumns *)fft;
    FftShape shape = kernel->shape;
    const LaneLine *line = &kernel->line;
    Lanes *work = kernel->work + thread * (line->size + line->stages.scratch_size);
    int reals = reals_in_value(shape.element);
    int64_t points = count / shape.element.components;
    int64_t half =
        (shape.stay_apart ? points : ceil_div(points, 2)) * shape.element.components * reals;
    int64_t end = (first + count) * reals;
    bool is_last = first + count >= shape.width;
    for (int64_t done = 0; done < half; done += LANES) {
        Part re = {first * reals + done, min64(LANES, half - done)};
        Part im = {re.start + half, max64(0, min64(re.count, end - re.start - half))};
        int64_t next = ((is_last ? 0 : end) + 2 * done) * REAL_BYTES;
        Tile tile = {.ahead = {kernel->pairs + next % LINE_PAIR * line->length / LINE_PAIR,
                               next - next % LINE_PAIR + is_last * kernel->job.to_next_plane},
                     .scratch = work + line->size};
        take_columns(kernel, re, im, work);
        transform_line(line, &tile, work);
        give_columns(kernel, re, im, work, next + is_last * kernel->job.to_next_target);
    }
}

static void destroy_real_columns(Fft *fft) {
    allocations_free(&((RealColumns *)fft)->allocations);
    free(fft);
}

static Fft *create_real_columns(FftShape shape) {
    RealColumns *kernel = try_allocate(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    Allocations *allocations = &kernel->allocations;
    const LaneLine *line = &kernel->line;
    kernel->fft =
        (Fft){.at_once = (int64_t)LINE_PAIR / value_bytes(shape.element) * shape.element.components,
              .streams = (int)VECTOR_BYTES == CACHE_LINE,
              .prefetches = true,
              .begin_plane = begin_real_plane,
              .columns = transform_real_columns,
              .destroy = destroy_real_columns};
    kernel->shape = shape;
    kernel->line = plan_line(shape, allocations);
    kernel->work = allocate_in(
        allocations, shape.threads * (line->size + line->stages.scratch_size), sizeof(Lanes));
    kernel->pairs = allocate_in(allocations, MOST_OVERSHOOT * line->stages.length, sizeof(char *));
    if (!allocations->failed)
        return &kernel->fft;
    destroy_real_columns(&kernel->fft);
    return NULL;
}

#endif
