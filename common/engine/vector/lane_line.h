/* A line of any kind and length, in a work buffer, with one transform in each lane.
 *
 * A cosine or sine transform is an FFT, with a mix before or after it: each element becomes a sum
 * of two others, times roots of unity. All of that is linear over the complex numbers, so the real
 * and the imaginary parts may be two real sequences. */
#ifndef FTBENCH_LANE_LINE_H
#define FTBENCH_LANE_LINE_H

#include "engine/fft.h"
#include "engine/vector/primes.h"

/* to = by_a * a + by_b * b */
typedef struct {
    int32_t to, a, b;
    Twiddle by_a, by_b;
} Mix;

typedef struct {
    Stages stages;
    int64_t length;
    int64_t size;        /* of its work buffer, in Lanes. The stages' scratch is not in it */
    int32_t *in, *out;   /* by element: its place there */
    Mix *before, *after; /* NULL where those tables do all */
} LaneLine;

APART void mix(const Mix *mixes, int64_t count, Lanes *work) {
    for (const Mix *m = mixes; m < mixes + count; m++) {
        Lanes a = times(work[m->a], m->by_a);
        Lanes b = work[m->b];
        work[m->to] = (Lanes){a.re + b.re * m->by_b.re - b.im * m->by_b.im,
                              a.im + b.re * m->by_b.im + b.im * m->by_b.re};
    }
}

static void transform_line(const LaneLine *line, Tile *tile, Lanes *work) {
    if (line->before)
        mix(line->before, line->stages.length, work);
    transform_in_place(&line->stages, tile, work);
    if (line->after)
        mix(line->after, line->length, work);
}

static Twiddle conjugate(Twiddle w) {
    return (Twiddle){w.re, -w.im};
}

static Mix one_term(int64_t a, Twiddle by_a) {
    return (Mix){.a = (int32_t)a, .b = (int32_t)a, .by_a = by_a};
}

static Mix with_sign(int64_t a, bool negated) {
    return one_term(a, (Twiddle){negated ? -1 : 1, 0});
}

/* Types 2 to 4 take the even points forwards and then the odd ones backwards (Makhoul's order). A
 * sine transform is the cosine one with alternating signs at one end, and the other end reversed.
 * Type 1 is the FFT of the even or odd extension. */
static Mix input_of_fft(LineKind kind, int64_t n, int64_t i) {
    int64_t point = 2 * i < n ? 2 * i : 2 * (n - i) - 1;
    switch (kind) {
    case COSINE_1:
        return with_sign(i < n ? i : 2 * (n - 1) - i, false);
    case SINE_1:
        return i % (n + 1) == 0 ? one_term(0, (Twiddle){0, 0})
               : i <= n         ? one_term(i - 1, (Twiddle){0, 1})
                                : one_term(2 * n + 1 - i, (Twiddle){0, -1});
    case COSINE_2:
    case SINE_2:
        return with_sign(point, kind == SINE_2 && point % 2);
    case COSINE_3:
    case SINE_3:
        if (i == 0)
            return with_sign(kind == SINE_3 ? n - 1 : 0, false);
        return (Mix){0, (int32_t)(kind == SINE_3 ? n - 1 - i : i),
                     (int32_t)(kind == SINE_3 ? i - 1 : n - i), root_of_unity(i, 4 * n),
                     conjugate(root_of_unity(n - i, 4 * n))};
    case COSINE_4:
    case SINE_4:
        return one_term(point, root_of_unity(i + (kind == COSINE_4 && point % 2 ? n : 0), 2 * n));
    case FOURIER:
    case UNTOUCHED:
        break;
    }
    return with_sign(i, false);
}

static Mix output_of_line(LineKind kind, int64_t n, int64_t k) {
    int64_t mode = kind == SINE_2 || kind == SINE_4 ? n - 1 - k : k;
    switch (kind) {
    case SINE_1:
        return with_sign(k + 1, false);
    case COSINE_2:
    case SINE_2:
        return (Mix){0, (int32_t)mode, (int32_t)((n - mode) % n), root_of_unity(mode, 4 * n),
                     conjugate(root_of_unity(mode, 4 * n))};
    case COSINE_3:
    case SINE_3:
        return with_sign(k % 2 ? n - (k + 1) / 2 : k / 2, kind == SINE_3 && k % 2);
    case COSINE_4:
    case SINE_4:
        return (Mix){0, (int32_t)mode, (int32_t)(n - 1 - mode), root_of_unity(2 * mode + 1, 8 * n),
                     conjugate(root_of_unity(2 * mode + 1, 8 * n))};
    case COSINE_1:
    case FOURIER:
    case UNTOUCHED:
        break;
    }
    return with_sign(k, false);
}

/* The mixes read and write the line's own elements behind the FFT's work buffer. Where they would
 * only reorder, the elements go straight to and from their places in that buffer. */
static void list_mixes(LaneLine *line, LineKind kind, const int32_t *fft_in,
                       const int32_t *fft_out) {
    int32_t behind = (int32_t)work_size(&line->stages);
    for (int64_t i = 0; i < line->length; i++)
        line->in[i] = line->out[i] = behind + (int32_t)i;
    for (int64_t i = 0; i < line->stages.length; i++) {
        Mix m = input_of_fft(kind, line->length, i);
        if (line->before)
            line->before[i] = (Mix){fft_in[i], behind + m.a, behind + m.b, m.by_a, m.by_b};
        else
            line->in[m.a] = fft_in[i];
    }
    for (int64_t k = 0; k < line->length; k++) {
        Mix m = output_of_line(kind, line->length, k);
        if (line->after)
            line->after[k] = (Mix){behind + (int32_t)k, fft_out[m.a], fft_out[m.b], m.by_a, m.by_b};
        else
            line->out[k] = fft_out[m.a];
    }
}

static LaneLine plan_line(FftShape shape, Allocations *allocations) {
    LineKind kind = shape.inverse ? inverse_kind(shape.kind) : shape.kind;
    int64_t n = shape.length;
    int64_t length = fft_length(shape);
    LaneLine line = {.stages = plan_stages(length, shape.inverse && kind == FOURIER, allocations),
                     .length = n,
                     .in = allocate_in(allocations, 2 * n, sizeof(int32_t))};
    if (kind != FOURIER && kind != COSINE_2)
        line.before = allocate_in(allocations, length, sizeof(Mix));
    if (kind != FOURIER && kind != COSINE_1 && kind != SINE_1 && kind != COSINE_3)
        line.after = allocate_in(allocations, n, sizeof(Mix));
    line.size = work_size(&line.stages) + (kind == FOURIER ? 0 : n);
    int32_t *places = try_allocate(2 * (length + 1), sizeof *places);
    allocations->failed |= !places;
    if (!allocations->failed) {
        line.out = line.in + n;
        list_places(&line.stages, places, places + length + 1);
        list_mixes(&line, kind, places, places + length + 1);
    }
    free(places);
    return line;
}

#endif
