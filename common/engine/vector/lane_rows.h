/* Transforms of rows of any length, with one row in each lane. Squares of numbers are transposed
 * on the way in and out. Where a row is no multiple of a square, its last two overlap.
 *
 * Two real rows a and b share a lane, as z = a + i b. Their spectra are A[k] = (Z[k] + conj Z[-k])
 * / 2 and B[k] = (Z[k] - conj Z[-k]) / 2i. */
#ifndef FTBENCH_LANE_ROWS_H
#define FTBENCH_LANE_ROWS_H

#include "engine/fft.h"
#include "engine/vector/stages.h"

#include <stdlib.h>

enum { SQUARE_ELEMENTS = LANES / 2 };

/* The pairs of lines in a bundle of such rows, if that lay at the work buffer. */
typedef struct {
    char **pairs;
    int64_t pitch, bytes;
} Lookahead;

typedef struct {
    Fft fft;
    FftShape shape;
    Stages stages;
    int32_t *in, *out;     /* by element, up to the length itself: its byte in the work buffer */
    Lanes *work;           /* by thread */
    Lookahead *lookaheads; /* likewise */
    int64_t modes;         /* in a row's spectrum */
    int64_t from_bytes, to_bytes;
    Allocations allocations;
} LaneRows;

/* The rows of one transform in each lane. */
typedef struct {
    const char *from[2 * LANES];
    char *to[2 * LANES];
    char *work;
} Bundle;

INLINE void load_square(Vector square[LANES], const char *const *rows, int64_t offset) {
    UNROLLED for (int lane = 0; lane < LANES; lane++) square[lane] = load(rows[lane] + offset);
    transpose(square);
}

INLINE void store_square(Vector square[LANES], char *const *rows, int64_t offset, bool stream) {
    transpose(square);
    UNROLLED for (int lane = 0; lane < LANES; lane++)
        store(rows[lane] + offset, square[lane], stream);
}

/* Each starts at the element `first`. */
#define EACH_SQUARE(count, side)                                                                   \
    for (int64_t next = 0, first = 0, end = (count); next < end;                                   \
         next += (side), first = min64(next, end - (side)))
#define AT(places, index) (*(Lanes *)(bundle.work + (places)[index]))

APART void take_complex(const LaneRows *kernel, const Bundle *shared) {
    const Bundle bundle = *shared;
    const int32_t *in = kernel->in;
    EACH_SQUARE(kernel->stages.length, SQUARE_ELEMENTS) {
        Vector square[LANES];
        load_square(square, bundle.from, first * ELEMENT_BYTES);
        UNROLLED for (int64_t i = 0; i < SQUARE_ELEMENTS; i++) AT(in, first + i) =
            (Lanes){square[2 * i], square[2 * i + 1]};
    }
}

INLINE void give_complex_as(const LaneRows *kernel, const Bundle *shared, bool stream) {
    const Bundle bundle = *shared;
    const int32_t *out = kernel->out;
    EACH_SQUARE(kernel->stages.length, SQUARE_ELEMENTS) {
        Vector square[LANES];
        UNROLLED for (int64_t i = 0; i < SQUARE_ELEMENTS; i++) {
            square[2 * i] = AT(out, first + i).re;
            square[2 * i + 1] = AT(out, first + i).im;
        }
        store_square(square, bundle.to, first * ELEMENT_BYTES, stream);
    }
}

APART void give_complex(const LaneRows *kernel, const Bundle *shared, bool stream) {
    if (stream)
        give_complex_as(kernel, shared, true);
    else
        give_complex_as(kernel, shared, false);
}

APART void take_real(const LaneRows *kernel, const Bundle *shared) {
    const Bundle bundle = *shared;
    const int32_t *in = kernel->in;
    EACH_SQUARE(kernel->stages.length, LANES) {
        Vector a[LANES];
        Vector b[LANES];
        load_square(a, bundle.from, first * REAL_BYTES);
        load_square(b, bundle.from + LANES, first * REAL_BYTES);
        UNROLLED for (int i = 0; i < LANES; i++) AT(in, first + i) = (Lanes){a[i], b[i]};
    }
}

APART void give_real(const LaneRows *kernel, const Bundle *shared) {
    const Bundle bundle = *shared;
    const int32_t *out = kernel->out;
    EACH_SQUARE(kernel->stages.length, LANES) {
        Vector a[LANES];
        Vector b[LANES];
        UNROLLED for (int i = 0; i < LANES; i++) {
            a[i] = AT(out, first + i).re;
            b[i] = AT(out, first + i).im;
        }
        store_square(a, bundle.to, first * REAL_BYTES, false);
        store_square(b, bundle.to + LANES, first * REAL_BYTES, false);
    }
}

/* Gives the last mode that is kept, and its mirror image, their sum times `factor`. */
INLINE void fold_nyquist(const LaneRows *kernel, const Bundle *shared, const int32_t *places,
                         Real factor) {
    if (!kernel->shape.folds_nyquist || !kernel->fft.keeps_modes)
        return;
    const Bundle bundle = *shared;
    Lanes *positive = &AT(places, kernel->modes - 1);
    Lanes *negative = &AT(places, kernel->stages.length - (kernel->modes - 1));
    *positive = *negative =
        (Lanes){(positive->re + negative->re) * factor, (positive->im + negative->im) * factor};
}

APART void give_half_spectra(const LaneRows *kernel, const Bundle *shared) {
    fold_nyquist(kernel, shared, kernel->out, 1);
    const Bundle bundle = *shared;
    const int32_t *out = kernel->out;
    int64_t n = kernel->stages.length;
    const Real half = (Real)0.5;
    EACH_SQUARE(kernel->modes, SQUARE_ELEMENTS) {
        Vector a[LANES];
        Vector b[LANES];
        UNROLLED for (int64_t i = 0; i < SQUARE_ELEMENTS; i++) {
            Lanes z = AT(out, first + i);
            Lanes mirrored = AT(out, n - first - i);
            a[2 * i] = (z.re + mirrored.re) * half;
            a[2 * i + 1] = (z.im - mirrored.im) * half;
            b[2 * i] = (z.im + mirrored.im) * half;
            b[2 * i + 1] = (mirrored.re - z.re) * half;
        }
        store_square(a, bundle.to, first * ELEMENT_BYTES, false);
        store_square(b, bundle.to + LANES, first * ELEMENT_BYTES, false);
    }
}

/* Like FFTW, this ignores the imaginary parts of the modes 0 and n / 2. */
APART void take_half_spectra(const LaneRows *kernel, const Bundle *shared) {
    const Bundle bundle = *shared;
    const int32_t *in = kernel->in;
    int64_t n = kernel->stages.length;
    EACH_SQUARE(kernel->modes, SQUARE_ELEMENTS) {
        Vector a[LANES];
        Vector b[LANES];
        load_square(a, bundle.from, first * ELEMENT_BYTES);
        load_square(b, bundle.from + LANES, first * ELEMENT_BYTES);
        UNROLLED for (int64_t i = 0; i < SQUARE_ELEMENTS; i++) {
            AT(in, first + i) = (Lanes){a[2 * i] - b[2 * i + 1], a[2 * i + 1] + b[2 * i]};
            AT(in, n - first - i) = (Lanes){a[2 * i] + b[2 * i + 1], b[2 * i] - a[2 * i + 1]};
        }
        if (first == 0)
            AT(in, 0) = (Lanes){a[0], b[0]};
        if (2 * (first + SQUARE_ELEMENTS - 1) == n)
            AT(in, n / 2) = (Lanes){a[LANES - 2], b[LANES - 2]};
    }
    for (int64_t dropped = kernel->modes; dropped <= n - kernel->modes; dropped++)
        AT(in, dropped) = (Lanes){0};
    fold_nyquist(kernel, shared, in, (Real)0.25);
}

#undef AT

static int64_t pairs_per_thread(const LaneRows *kernel) {
    return MOST_OVERSHOOT * kernel->stages.length + 4 * (int64_t)LANES;
}

static void list_pairs(const LaneRows *kernel, Lookahead *ahead, int64_t pitch, int64_t bytes) {
    *ahead = (Lookahead){ahead->pairs, pitch, bytes};
    int64_t each = ceil_div(bytes, LINE_PAIR);
    for (int64_t i = 0; i < pairs_per_thread(kernel); i++)
        ahead->pairs[i] =
            (char *)kernel->work + i / each % kernel->fft.at_once * pitch + i % each * LINE_PAIR;
}

/* For the next bundle's side that is not in the cache, on the guess that rows are evenly spaced. */
static Prefetcher rows_prefetcher(const LaneRows *kernel, int thread, const Bundle *bundle,
                                  const RowJob *job) {
    Lookahead *ahead = &kernel->lookaheads[thread];
    const char *const *rows = job->is_far ? bundle->from : (const char *const *)bundle->to;
    const char *const *last = rows + kernel->fft.at_once - 1;
    int64_t bytes = job->is_far ? kernel->from_bytes : kernel->to_bytes;
    int64_t pitch = rows[1] - rows[0];
    if ((pitch != ahead->pitch || bytes != ahead->bytes) &&
        *last - *rows == (last - rows) * pitch && pitch)
        list_pairs(kernel, ahead, pitch, bytes);
    const char *next = job->is_far || !job->stream ? *last + ahead->pitch : bundle->from[0];
    return (Prefetcher){ahead->pairs, (intptr_t)next - (intptr_t)kernel->work};
}

/* Lanes without a row repeat the last one. */
static void transform_lane_rows(Fft *fft, int thread, const RowJob *jobs, int64_t count) {
    const LaneRows *kernel = (LaneRows *)fft;
    const Stages *stages = &kernel->stages;
    Lanes *work = kernel->work + thread * work_size(stages);
    Bundle bundle;
    bundle.work = (char *)work;
    bool stream = stages->length % SQUARE_ELEMENTS == 0;
    for (int64_t i = 0; i < fft->at_once; i++) {
        const RowJob *job = &jobs[min64(i, count - 1)];
        bundle.from[i] = job->from;
        bundle.to[i] = job->to;
        stream &= job->stream && (uintptr_t)job->to % VECTOR_BYTES == 0;
    }
    bool real = kernel->shape.halved;
    bool inverse = kernel->shape.inverse;
    (!real ? take_complex : inverse ? take_half_spectra : take_real)(kernel, &bundle);
    Tile tile = {.ahead = rows_prefetcher(kernel, thread, &bundle, jobs)};
    begin_transform(stages, NULL, &tile, work);
    finish_transform(stages, &tile, work);
    if (real)
        (inverse ? give_real : give_half_spectra)(kernel, &bundle);
    else
        give_complex(kernel, &bundle, stream);
}

static void destroy_lane_rows(Fft *fft) {
    allocations_free(&((LaneRows *)fft)->allocations);
    free(fft);
}

static bool serves_lane_rows(FftShape shape) {
    return shape.length >= (shape.halved ? LANES : SQUARE_ELEMENTS) &&
           !(shape.halved && shape.rows_stay_apart) && factored(shape.length, true, 1).count;
}

static Fft *create_lane_rows(FftShape shape) {
    LaneRows *kernel = try_allocate(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    int64_t n = shape.length;
    int64_t field_bytes = n * (shape.halved ? REAL_BYTES : ELEMENT_BYTES);
    bool keeps_modes = shape.kept_modes >= SQUARE_ELEMENTS;
    int64_t modes = keeps_modes ? shape.kept_modes : shape.halved ? n / 2 + 1 : n;
    int64_t spectrum_bytes = modes * ELEMENT_BYTES;
    *kernel = (LaneRows){.fft = {.at_once = shape.halved ? 2 * LANES : LANES,
                                 .keeps_modes = keeps_modes,
                                 .rows = transform_lane_rows,
                                 .destroy = destroy_lane_rows},
                         .shape = shape,
                         .modes = modes,
                         .stages = factored(n, true, 1),
                         .from_bytes = shape.inverse ? spectrum_bytes : field_bytes,
                         .to_bytes = shape.inverse ? field_bytes : spectrum_bytes};
    Allocations *allocations = &kernel->allocations;
    Stages *stages = &kernel->stages;
    fill_stages(stages, true, shape.inverse, allocations);
    kernel->in = allocate_in(allocations, n + 1, sizeof *kernel->in);
    kernel->out = allocate_in(allocations, n + 1, sizeof *kernel->out);
    kernel->work = allocate_in(allocations, shape.threads * work_size(stages), sizeof(Lanes));
    kernel->lookaheads = allocate_in(allocations, shape.threads, sizeof(Lookahead));
    char **pairs =
        allocate_in(allocations, shape.threads * pairs_per_thread(kernel), sizeof(char *));
    if (allocations->failed) {
        destroy_lane_rows(&kernel->fft);
        return NULL;
    }
    for (int64_t slot = 0; slot < n; slot++)
        kernel->in[stages->input[slot]] = kernel->out[stages->output[slot]] =
            (int32_t)(position_of(stages, slot) * (int64_t)sizeof(Lanes));
    for (int thread = 0; thread < shape.threads; thread++) {
        kernel->lookaheads[thread].pairs = pairs + thread * pairs_per_thread(kernel);
        list_pairs(kernel, &kernel->lookaheads[thread], 0, kernel->to_bytes);
    }
    kernel->in[n] = kernel->in[0];
    kernel->out[n] = kernel->out[0];
    return &kernel->fft;
}

#endif
