/* Transforms of rows with many components, with one component in each lane. Nothing is transposed,
 * and one work buffer serves them all. Two real rows share a lane, as in lane_rows.h. */
#ifndef FTBENCH_COMPONENT_ROWS_H
#define FTBENCH_COMPONENT_ROWS_H

#include "engine/vector/lane_rows.h"

typedef struct {
    Fft fft;
    FftShape shape;
    LaneLine line;
    int64_t row_size; /* in Lanes, of a copy of a row */
    Lanes *work;      /* by thread: the line's work buffer, the scratch, and two such copies */
    char **pairs;     /* the stages fetch only this struct */
    Allocations allocations;
} ComponentRows;

/* Up to LANES components of two rows. The same ones of the next rows are fetched meanwhile. */
typedef struct {
    const char *from[2];
    char *to[2];
    int64_t next_from, next_to;
    int64_t count, components;
} Slice;

/* Real numbers go into the lanes that `unzip` gives to complex ones. */
#define TO_LANES(lane, unused) ELEMENT_IN(lane)
#define FROM_LANES(i, unused)                                                                      \
    ((i) % (LANES / 2) / HALF_PART * PART + (i) % HALF_PART + (i) / (LANES / 2) * HALF_PART)

INLINE Vector load_reals(const Slice *s, int row, int64_t point) {
    const char *from = s->from[row] + point * s->components * REAL_BYTES;
    prefetch(from + s->next_from, VECTOR_BYTES);
    Vector x = load_some(from, s->count);
    return SHUFFLE(x, x, TO_LANES, 0);
}

INLINE void store_reals(const Slice *s, int row, int64_t point, Vector x) {
    char *to = s->to[row] + point * s->components * REAL_BYTES;
    prefetch(to + s->next_to, VECTOR_BYTES);
    store_some(to, SHUFFLE(x, x, FROM_LANES, 0), s->count);
}

INLINE Lanes load_values(const Slice *s, int row, int64_t point) {
    const char *from = s->from[row] + point * s->components * ELEMENT_BYTES;
    prefetch(from + s->next_from, sizeof(Lanes));
    return unzip(load_elements(from, s->count));
}

INLINE void store_values(const Slice *s, int row, int64_t point, Lanes x) {
    char *to = s->to[row] + point * s->components * ELEMENT_BYTES;
    prefetch(to + s->next_to, sizeof(Lanes));
    store_elements(to, zip(x), s->count);
}

APART void take_slice(const ComponentRows *kernel, Slice s, Lanes *work) {
    const int32_t *in = kernel->line.in;
    int64_t n = kernel->line.length;
    if (!has_real_rows(kernel->shape))
        for (int64_t i = 0; i < n; i++)
            work[in[i]] = load_values(&s, 0, i);
    else if (!kernel->shape.halved || !kernel->shape.inverse)
        for (int64_t i = 0; i < n; i++)
            work[in[i]] = (Lanes){load_reals(&s, 0, i), load_reals(&s, 1, i)};
    else
        for (int64_t k = 0; k <= n / 2; k++) {
            Lanes a = load_values(&s, 0, k);
            Lanes b = load_values(&s, 1, k);
            if (k == 0 || 2 * k == n) {
                work[in[k]] = (Lanes){a.re, b.re};
                continue;
            }
            work[in[k]] = (Lanes){a.re - b.im, a.im + b.re};
            work[in[n - k]] = (Lanes){a.re + b.im, b.re - a.im};
        }
}

APART void give_slice(const ComponentRows *kernel, Slice s, const Lanes *work) {
    const int32_t *out = kernel->line.out;
    int64_t n = kernel->line.length;
    const Real half = (Real)0.5;
    if (!has_real_rows(kernel->shape))
        for (int64_t i = 0; i < n; i++)
            store_values(&s, 0, i, work[out[i]]);
    else if (!kernel->shape.halved || kernel->shape.inverse)
        for (int64_t i = 0; i < n; i++) {
            store_reals(&s, 0, i, work[out[i]].re);
            store_reals(&s, 1, i, work[out[i]].im);
        }
    else
        for (int64_t k = 0; k <= n / 2; k++) {
            Lanes z = work[out[k]];
            Lanes m = work[out[k ? n - k : 0]];
            store_values(&s, 0, k, (Lanes){(z.re + m.re) * half, (z.im - m.im) * half});
            store_values(&s, 1, k, (Lanes){(z.im + m.im) * half, (m.re - z.re) * half});
        }
}

static int64_t component_work_size(const ComponentRows *kernel) {
    return kernel->line.size + kernel->line.stages.scratch_size + 2 * kernel->row_size;
}

/* A halved row changes its layout, so in place it is read from a copy. */
static void transform_row_pair(const ComponentRows *kernel, Lanes *work,
                               const RowJob *const pair[2], const RowJob *next) {
    FftShape shape = kernel->shape;
    Lanes *scratch = work + kernel->line.size;
    int field = has_real_rows(shape) ? REAL_BYTES : ELEMENT_BYTES;
    int from = shape.inverse ? value_bytes(shape.element) : field;
    int to = shape.inverse ? field : value_bytes(shape.element);
    int64_t points = shape.halved && shape.inverse ? shape.length / 2 + 1 : shape.length;
    Slice s = {.next_from = next->from - pair[0]->from,
               .next_to = next->to - pair[0]->to,
               .components = shape.element.components};
    for (int i = 0; i < 2; i++) {
        s.from[i] = pair[i]->from;
        s.to[i] = pair[i]->to;
        if (shape.halved && s.from[i] == s.to[i])
            s.from[i] = memcpy(scratch + kernel->line.stages.scratch_size + i * kernel->row_size,
                               s.to[i], (size_t)(points * s.components * from));
    }
    for (int64_t done = 0; done < s.components; done += LANES) {
        s.count = min64(LANES, s.components - done);
        take_slice(kernel, s, work);
        transform_line(&kernel->line, &(Tile){.ahead = {kernel->pairs}, .scratch = scratch}, work);
        give_slice(kernel, s, work);
        for (int i = 0; i < 2; i++) {
            s.from[i] += s.count * from;
            s.to[i] += s.count * to;
        }
    }
}

static void transform_component_rows(Fft *fft, int thread, const RowJob *jobs, int64_t count) {
    const ComponentRows *kernel = (ComponentRows *)fft;
    int64_t together = has_real_rows(kernel->shape) && !kernel->shape.stay_apart ? 2 : 1;
    for (int64_t i = 0; i < count; i += together)
        transform_row_pair(kernel, kernel->work + thread * component_work_size(kernel),
                           (const RowJob *[]){&jobs[i], &jobs[min64(i + together, count) - 1]},
                           &jobs[i + together < count ? i + together : i]);
}

static void destroy_component_rows(Fft *fft) {
    allocations_free(&((ComponentRows *)fft)->allocations);
    free(fft);
}

static Fft *create_component_rows(FftShape shape) {
    ComponentRows *kernel = try_allocate(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    *kernel = (ComponentRows){
        .fft = {.at_once = 8, .rows = transform_component_rows, .destroy = destroy_component_rows},
        .shape = shape,
        .row_size =
            shape.halved ? ceil_div((shape.length / 2 + 1) * shape.element.components, LANES) : 0};
    Allocations *allocations = &kernel->allocations;
    kernel->line = plan_line(shape, allocations);
    int64_t pairs = MOST_OVERSHOOT * kernel->line.stages.length;
    kernel->work =
        allocate_in(allocations, shape.threads * component_work_size(kernel), sizeof(Lanes));
    kernel->pairs = allocate_in(allocations, pairs, sizeof(char *));
    if (allocations->failed) {
        destroy_component_rows(&kernel->fft);
        return NULL;
    }
    for (int64_t i = 0; i < pairs; i++)
        kernel->pairs[i] = (char *)kernel;
    return &kernel->fft;
}

#endif
