/* The transform of one row, which stays in L1 and is read and written nearly in order.
 *
 * A row of n = SPLIT * m numbers is split by a first stage, of decimation in frequency, whose lanes
 * are neighbours in the row. One transposition then gives each of its SPLIT outputs a lane, for an
 * FFT of length m. The lanes of the result are neighbours again. */
#ifndef FTBENCH_ROWS_H
#define FTBENCH_ROWS_H

#include "engine/fft.h"
#include "engine/vector/real_rows.h"
#include "machine/clock.h"
#include "machine/stores.h"

#include <stdlib.h>

/* With fewer lanes than SPLIT, the FFTs of length m come in several groups. */
enum {
    SPLIT = LANES < (int)LEAST_SPLIT ? (int)LEAST_SPLIT : LANES,
    GROUPS = SPLIT / LANES,
    ROWS_AT_ONCE = 8
};

typedef struct {
    Fft fft;
    Stages stages;  /* of length m */
    int64_t length; /* real rows are done as complex ones of half their length */
    bool inverse;
    int32_t *place;   /* by input of `stages`: its byte in the work buffer */
    Lanes *twiddles;  /* that follow the split */
    Lanes *crossings; /* of real rows, else NULL */
    Lanes *work;      /* by thread: a work buffer for each group, then room for a row */
    char **pairs;     /* of a row that would lie at `work` */
    bool bursts;      /* a row is streamed when it is finished, not by its last stage */
    Allocations allocations;
} Rows;

static int64_t row_work_size(const Rows *kernel) {
    return GROUPS * work_size(&kernel->stages) + kernel->length / LANES + 1;
}

/* `pitch` leads from LANES numbers of the row to the next, and `ahead` to the next row. An inverse
 * takes its inputs backwards. */
INLINE void split_row(const Rows *kernel, const char *from, int64_t pitch, bool tiled, Lanes *work,
                      int64_t ahead) {
    int64_t count = kernel->stages.length / LANES;
    int64_t group_size = work_size(&kernel->stages);
    int64_t step = kernel->inverse ? -count * pitch : count * pitch;
    int64_t wrap = kernel->inverse ? SPLIT * count * pitch : 0;
    const Lanes *twiddles = kernel->twiddles;
    const int32_t *place = kernel->place;
    for (int64_t j = 0; j < count; j++, from += pitch, twiddles += SPLIT - 1, place += LANES) {
        Lanes x[SPLIT];
#define AT(k) ((k) ? from + wrap + (k)*step : from)
#define IN(k)                                                                                      \
    (prefetch(AT(k) + (tiled ? LINE_PAIR : ahead), sizeof(Lanes)),                                 \
     tiled ? load_split(AT(k)) : load_lanes(AT(k)))
#define OUT(k, value) x[k] = (k) ? times_each(value, twiddles[(k)-1]) : (value)
        DFT(SPLIT, IN, OUT)
#undef AT
#undef IN
#undef OUT
        UNROLLED for (int group = 0; group < GROUPS; group++) {
            Vector re[LANES];
            Vector im[LANES];
            UNROLLED for (int lane = 0; lane < LANES; lane++) {
                re[lane] = x[group * LANES + ELEMENT_IN(lane)].re;
                im[lane] = x[group * LANES + ELEMENT_IN(lane)].im;
            }
            transpose(re);
            transpose(im);
            UNROLLED for (int lane = 0; lane < LANES; lane++) *
                (Lanes *)((char *)(work + group * group_size) + place[ELEMENT_IN(lane)]) =
                (Lanes){re[lane], im[lane]};
        }
    }
}

APART void split_any_row(const Rows *kernel, const char *from, int64_t tile_pitch, Lanes *work,
                         int64_t ahead) {
    if (tile_pitch)
        split_row(kernel, from, tile_pitch, true, work, 0);
    else
        split_row(kernel, from, sizeof(Lanes), false, work, ahead);
}

/* Of all blocks. Meanwhile it fetches the row `target`, if there is one. */
INLINE void first_stage(int radix, const Stages *stages, Lanes *x, const char *target) {
    int64_t block = stages->block;
    int64_t gap = stages->block_pitch - block;
    for (const Lanes *last = x + GROUPS * work_size(stages); x < last; x += gap)
        for (const Lanes *end = x + block; x < end; x += radix) {
#define IN(k) (target ? prefetch(target + (k) * sizeof(Lanes), sizeof(Lanes)) : (void)0, x[k])
#define OUT(k, value) x[k] = (value)
            DFT(radix, IN, OUT)
#undef IN
#undef OUT
            if (target)
                target += radix * sizeof(Lanes);
        }
}

/* Meanwhile it fetches the row `target`, if there is one. */
APART void middle_of_row(const Rows *kernel, Lanes *work, const char *target) {
    const Stages *stages = &kernel->stages;
    Tile tile = {.ahead = {kernel->pairs, target ? target - (char *)kernel->work : 0}};
    Blocks blocks = {work, (int64_t)GROUPS * last_radix(stages), stages->block,
                     stages->block_pitch};
    if (stages->count == 1)
        return;
    if (stages->radices[0] == 8)
        first_stage(8, stages, work, target);
    else if (stages->radices[0] == 4)
        first_stage(4, stages, work, target);
    inner_stages(stages, stages->radices[0] == 8 || stages->radices[0] == 4, &blocks, &tile);
}

INLINE void finish_row(const Stages *stages, int radix, const Lanes *work, char *to, bool stream) {
    int64_t span = stages->block_pitch;
    int64_t step = stages->block * SPLIT * ELEMENT_BYTES;
    const Twiddle *twiddles = stages->twiddles[stages->count - 1];
    for (const Lanes *end = work + stages->block; work < end; work++, twiddles += radix - 1)
        for (int group = 0; group < GROUPS; group++, to += sizeof(Lanes)) {
            const Lanes *x = work + group * radix * span;
#define IN(k) twiddled(x, span, twiddles, k)
#define OUT(k, value) store_lanes(to + (k)*step, value, stream)
            DFT(radix, IN, OUT)
#undef IN
#undef OUT
        }
}

APART void finish_at_any_radix(const Stages *stages, const Lanes *work, char *to, bool stream) {
    if (last_radix(stages) == 8 && stream)
        finish_row(stages, 8, work, to, true);
    else if (last_radix(stages) == 8)
        finish_row(stages, 8, work, to, false);
    else if (stream)
        finish_row(stages, 16, work, to, true);
    else
        finish_row(stages, 16, work, to, false);
}

static void stream_row(char *to, const char *from, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += VECTOR_BYTES)
        store(to + done, load(from + done), true);
}

/* `next` is the row after it, or a guess. */
static void transform_row(const Rows *kernel, Lanes *work, RowJob job, RowJob next) {
    int64_t n = kernel->length;
    char *scratch = (char *)(work + GROUPS * work_size(&kernel->stages));
    bool stream = job.stream && (uintptr_t)job.to % CACHE_LINE == 0;
    if (kernel->crossings && kernel->inverse) {
        tangle(kernel->crossings, n, job.from, scratch);
        job.from = scratch;
    }
    split_any_row(kernel, job.from, job.tile_pitch, work, next.from - job.from);
    middle_of_row(kernel, work, stream ? NULL : next.to);
    if (kernel->crossings && !kernel->inverse) {
        finish_at_any_radix(&kernel->stages, work, scratch, false);
        untangle(kernel->crossings, n, scratch, stream ? scratch : job.to);
        if (stream)
            copy_bytes(job.to, scratch, (n + 1) * ELEMENT_BYTES, true);
    } else if (stream && kernel->bursts) {
        finish_at_any_radix(&kernel->stages, work, scratch, false);
        stream_row(job.to, scratch, n * ELEMENT_BYTES);
    } else {
        finish_at_any_radix(&kernel->stages, work, job.to, stream);
    }
}

static void transform_rows(Fft *fft, int thread, const RowJob *jobs, int64_t count) {
    const Rows *kernel = (Rows *)fft;
    RowJob last = jobs[count - 1];
    RowJob before = jobs[max64(0, count - 2)];
    RowJob guess = {.from = last.from + (last.from - before.from),
                    .to = last.to + (last.to - before.to)};
    for (int64_t i = 0; i < count; i++)
        transform_row(kernel, kernel->work + thread * row_work_size(kernel), jobs[i],
                      i + 1 < count ? jobs[i + 1] : guess);
}

/* Processors differ in how many streams of stores they can keep open. The results are the same. */
static void choose_how_to_stream(Rows *kernel) {
    enum { TRIAL_BYTES = 256 * KIB, TRIALS = 6 };
    int64_t pitch = padded_row_bytes((kernel->length + 1) * ELEMENT_BYTES);
    int64_t count = max64(1, TRIAL_BYTES / pitch);
    char *rows = try_allocate(count + 1, pitch);
    if (!rows)
        return;
    fill_with_nan(rows, pitch); /* zeros may be stored faster */
    double best[2] = {INFINITY, INFINITY};
    for (int trial = 0; trial < TRIALS; trial++) {
        kernel->bursts = trial % 2;
        double start = clock_seconds();
        for (int64_t i = 1; i <= count; i++)
            transform_rows(&kernel->fft, 0,
                           &(RowJob){.from = rows, .to = rows + i * pitch, .stream = true}, 1);
        fence_streams();
        best[kernel->bursts] = fmin(best[kernel->bursts], clock_seconds() - start);
    }
    kernel->bursts = best[true] < 0.9 * best[false];
    free(rows);
}

static void destroy_rows(Fft *fft) {
    allocations_free(&((Rows *)fft)->allocations);
    free(fft);
}

static void fill_row_tables(Rows *kernel) {
    const Stages *stages = &kernel->stages;
    for (int64_t slot = 0; slot < stages->length; slot++)
        kernel->place[stages->input[slot]] = (int32_t)(position_of(stages, slot) * sizeof(Lanes));
    for (int64_t i = 0; i < MOST_OVERSHOOT * kernel->length / LANES; i++)
        kernel->pairs[i] = (char *)kernel->work + i * LINE_PAIR % (kernel->length * ELEMENT_BYTES);
    Lanes *next = kernel->twiddles;
    for (int64_t j = 0; j < stages->length; j += LANES)
        for (int k = 1; k < SPLIT; k++, next++)
            for (int lane = 0; lane < LANES; lane++) {
                Twiddle w = root_of_unity((j + ELEMENT_IN(lane)) * k, kernel->length);
                next->re[lane] = w.re;
                next->im[lane] = kernel->inverse ? -w.im : w.im;
            }
    if (kernel->crossings)
        fill_crossings(kernel->crossings, kernel->length, kernel->inverse);
}

/* The last stage has radix 8 or 16, and may be the only one. */
static Stages row_stages(int64_t length) {
    return length == 8 || length == 16
               ? (Stages){.count = 1, .radices = {(int)length}, .length = length}
               : factored(length, false, 8);
}

/* Rows need whole squares to transpose. */
static bool serves_rows(FftShape shape) {
    int64_t n = shape.halved ? shape.length / 2 : shape.length;
    return shape.kind == FOURIER && shape.element.components == 1 &&
           shape.length % (SPLIT * SPLIT * (shape.halved ? 2 : 1)) == 0 &&
           row_stages(n / SPLIT).count;
}

static Fft *create_rows(FftShape shape) {
    Rows *kernel = try_allocate(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    int64_t n = shape.halved ? shape.length / 2 : shape.length;
    Allocations *allocations = &kernel->allocations;
    kernel->fft = (Fft){.at_once = ROWS_AT_ONCE,
                        .streams = true,
                        .rows = transform_rows,
                        .destroy = destroy_rows,
                        .tile_columns = shape.halved ? 0 : LANES};
    kernel->length = n;
    kernel->inverse = shape.inverse;
    kernel->stages = row_stages(n / SPLIT);
    fill_stages(&kernel->stages, false, shape.inverse, allocations);
    kernel->pairs = allocate_in(allocations, MOST_OVERSHOOT * n / LANES, sizeof *kernel->pairs);
    kernel->place = allocate_in(allocations, n / SPLIT, sizeof *kernel->place);
    kernel->twiddles = allocate_in(allocations, n / LANES, sizeof(Lanes));
    kernel->crossings =
        shape.halved ? allocate_in(allocations, n / 2 / LANES, sizeof(Lanes)) : NULL;
    kernel->work = allocate_in(allocations, shape.threads * row_work_size(kernel), sizeof(Lanes));
    if (allocations->failed) {
        destroy_rows(&kernel->fft);
        return NULL;
    }
    fill_row_tables(kernel);
    choose_how_to_stream(kernel);
    return &kernel->fft;
}

#endif
