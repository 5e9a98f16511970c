/* Transforms of rows of any length, with one row in each lane. Squares of numbers are transposed
 * on the way in and out. Where a row is no multiple of a square, its last two overlap. Each
 * component has a work buffer of its own, and the tables of places sort them.
 *
 * Two real rows a and b share a lane, as z = a + i b. Their spectra are A[k] = (Z[k] + conj Z[-k])
 * / 2 and B[k] = (Z[k] - conj Z[-k]) / 2i. */
#ifndef FTBENCH_LANE_ROWS_H
#define FTBENCH_LANE_ROWS_H

#include "engine/fft.h"
#include "engine/vector/lane_line.h"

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
    LaneLine line;
    int64_t values; /* in a row of the field */
    int64_t modes;  /* the values in a row of the spectrum */
    /* By value: its byte in the work buffers. For a half spectrum, also that of mode -k. */
    int32_t *in, *out, *mirrored;
    Lanes *work;           /* by thread: those buffers, then the stages' scratch */
    Lookahead *lookaheads; /* likewise */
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
    EACH_SQUARE(kernel->values, SQUARE_ELEMENTS) {
        Vector square[LANES];
        load_square(square, bundle.from, first * ELEMENT_BYTES);
        UNROLLED for (int64_t i = 0; i < SQUARE_ELEMENTS; i++) AT(in, first + i) =
            (Lanes){square[2 * i], square[2 * i + 1]};
    }
}

INLINE void give_complex_as(const LaneRows *kernel, const Bundle *shared, bool stream) {
    const Bundle bundle = *shared;
    const int32_t *out = kernel->out;
    EACH_SQUARE(kernel->values, SQUARE_ELEMENTS) {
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
    EACH_SQUARE(kernel->values, LANES) {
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
    EACH_SQUARE(kernel->values, LANES) {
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
    Lanes *negative = &AT(kernel->mirrored, kernel->modes - 1);
    *positive = *negative =
        (Lanes){(positive->re + negative->re) * factor, (positive->im + negative->im) * factor};
}

APART void give_half_spectra(const LaneRows *kernel, const Bundle *shared) {
    fold_nyquist(kernel, shared, kernel->out, 1);
    const Bundle bundle = *shared;
    const int32_t *out = kernel->out;
    const int32_t *mirror = kernel->mirrored;
    const Real half = (Real)0.5;
    EACH_SQUARE(kernel->modes, SQUARE_ELEMENTS) {
        Vector a[LANES];
        Vector b[LANES];
        UNROLLED for (int64_t i = 0; i < SQUARE_ELEMENTS; i++) {
            Lanes z = AT(out, first + i);
            Lanes mirrored = AT(mirror, first + i);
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
    const int32_t *mirror = kernel->mirrored;
    int64_t n = kernel->values;
    int64_t components = kernel->shape.element.components;
    int64_t nyquist = kernel->shape.length % 2 ? n : n / 2;
    EACH_SQUARE(kernel->modes, SQUARE_ELEMENTS) {
        Vector a[LANES];
        Vector b[LANES];
        load_square(a, bundle.from, first * ELEMENT_BYTES);
        load_square(b, bundle.from + LANES, first * ELEMENT_BYTES);
        UNROLLED for (int64_t i = 0; i < SQUARE_ELEMENTS; i++) {
            AT(in, first + i) = (Lanes){a[2 * i] - b[2 * i + 1], a[2 * i + 1] + b[2 * i]};
            AT(mirror, first + i) = (Lanes){a[2 * i] + b[2 * i + 1], b[2 * i] - a[2 * i + 1]};
        }
        if (first < components || first + SQUARE_ELEMENTS > nyquist)
            UNROLLED for (int64_t i = 0; i < SQUARE_ELEMENTS;
                          i++) if (first + i < components || first + i >= nyquist)
                AT(in, first + i) = (Lanes){a[2 * i], b[2 * i]};
    }
    for (int64_t dropped = kernel->modes; kernel->fft.keeps_modes && dropped <= n - kernel->modes;
         dropped++)
        AT(in, dropped) = (Lanes){0};
    fold_nyquist(kernel, shared, in, (Real)0.25);
}

#undef AT

static int64_t pairs_per_thread(const LaneRows *kernel) {
    return MOST_OVERSHOOT * kernel->line.stages.length * kernel->shape.element.components +
           4 * (int64_t)LANES;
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
                                  bool is_far, bool stream) {
    Lookahead *ahead = &kernel->lookaheads[thread];
    const char *const *rows = is_far ? bundle->from : (const char *const *)bundle->to;
    const char *const *last = rows + kernel->fft.at_once - 1;
    int64_t bytes = is_far ? kernel->from_bytes : kernel->to_bytes;
    int64_t pitch = rows[1] - rows[0];
    if ((pitch != ahead->pitch || bytes != ahead->bytes) &&
        *last - *rows == (last - rows) * pitch && pitch)
        list_pairs(kernel, ahead, pitch, bytes);
    const char *next = is_far || !stream ? *last + ahead->pitch : bundle->from[0];
    return (Prefetcher){ahead->pairs, (intptr_t)next - (intptr_t)kernel->work};
}

static int64_t lane_work_size(const LaneRows *kernel) {
    return kernel->shape.element.components * kernel->line.size + kernel->line.stages.scratch_size;
}

static bool has_real_rows(FftShape shape) {
    return shape.halved || !shape.element.is_complex;
}

/* Lanes without a row repeat the last one. A real row that must stay apart is paired with itself.
 */
static void transform_lane_rows(Fft *fft, int thread, const RowJob *jobs, int64_t count) {
    const LaneRows *kernel = (LaneRows *)fft;
    const LaneLine *line = &kernel->line;
    FftShape shape = kernel->shape;
    bool real = has_real_rows(shape);
    Lanes *work = kernel->work + thread * lane_work_size(kernel);
    Bundle bundle;
    bundle.work = (char *)work;
    bool stream = !real && kernel->values % SQUARE_ELEMENTS == 0;
    for (int64_t i = 0; i < (real ? 2 * LANES : LANES); i++) {
        const RowJob *job = &jobs[min64(i & (fft->at_once - 1), count - 1)];
        bundle.from[i] = job->from;
        bundle.to[i] = job->to;
        stream &= job->stream && (uintptr_t)job->to % VECTOR_BYTES == 0;
    }
    (!real                           ? take_complex
     : shape.halved && shape.inverse ? take_half_spectra
                                     : take_real)(kernel, &bundle);
    Tile tile = {.ahead = rows_prefetcher(kernel, thread, &bundle, jobs->is_far, stream),
                 .scratch = work + shape.element.components * line->size};
    for (int component = 0; component < shape.element.components; component++)
        transform_line(line, &tile, work + component * line->size);
    if (real)
        (shape.halved && !shape.inverse ? give_half_spectra : give_real)(kernel, &bundle);
    else
        give_complex(kernel, &bundle, stream);
}

static void destroy_lane_rows(Fft *fft) {
    allocations_free(&((LaneRows *)fft)->allocations);
    free(fft);
}

static bool serves_lane_rows(FftShape shape) {
    return shape.length * shape.element.components >=
           (has_real_rows(shape) ? LANES : SQUARE_ELEMENTS);
}

static void list_value_places(LaneRows *kernel) {
    const LaneLine *line = &kernel->line;
    const int32_t *spectrum = kernel->shape.inverse ? line->in : line->out;
    for (int64_t i = 0, value = 0; i < line->length; i++)
        for (int64_t c = 0; c < kernel->shape.element.components; c++, value++) {
            int64_t buffer = c * line->size;
            kernel->in[value] = (int32_t)((buffer + line->in[i]) * sizeof(Lanes));
            kernel->out[value] = (int32_t)((buffer + line->out[i]) * sizeof(Lanes));
            kernel->mirrored[value] =
                (int32_t)((buffer + spectrum[i ? line->length - i : 0]) * sizeof(Lanes));
        }
}

static Fft *create_lane_rows(FftShape shape) {
    LaneRows *kernel = try_allocate(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    int64_t components = shape.element.components;
    int64_t values = shape.length * components;
    bool keeps_modes = shape.kept_modes >= SQUARE_ELEMENTS && components == 1;
    int64_t modes = keeps_modes    ? shape.kept_modes
                    : shape.halved ? (shape.length / 2 + 1) * components
                                   : values;
    int64_t field_bytes = values * (has_real_rows(shape) ? REAL_BYTES : ELEMENT_BYTES);
    int64_t spectrum_bytes = modes * value_bytes(shape.element);
    *kernel =
        (LaneRows){.fft = {.at_once = has_real_rows(shape) && !shape.stay_apart ? 2 * LANES : LANES,
                           .keeps_modes = keeps_modes,
                           .streams = !has_real_rows(shape),
                           .rows = transform_lane_rows,
                           .destroy = destroy_lane_rows},
                   .shape = shape,
                   .values = values,
                   .modes = modes,
                   .from_bytes = shape.inverse ? spectrum_bytes : field_bytes,
                   .to_bytes = shape.inverse ? field_bytes : spectrum_bytes};
    Allocations *allocations = &kernel->allocations;
    kernel->line = plan_line(shape, allocations);
    kernel->in = allocate_in(allocations, 3 * values, sizeof *kernel->in);
    kernel->work = allocate_in(allocations, shape.threads * lane_work_size(kernel), sizeof(Lanes));
    kernel->lookaheads = allocate_in(allocations, shape.threads, sizeof(Lookahead));
    char **pairs =
        allocate_in(allocations, shape.threads * pairs_per_thread(kernel), sizeof(char *));
    if (allocations->failed) {
        destroy_lane_rows(&kernel->fft);
        return NULL;
    }
    kernel->out = kernel->in + values;
    kernel->mirrored = kernel->out + values;
    list_value_places(kernel);
    for (int thread = 0; thread < shape.threads; thread++) {
        kernel->lookaheads[thread].pairs = pairs + thread * pairs_per_thread(kernel);
        list_pairs(kernel, &kernel->lookaheads[thread], 0, kernel->to_bytes);
    }
    return &kernel->fft;
}

#endif
