/* The FFTW engine. Columns are gathered, a few at a time, into a tile that stays in cache. One plan
 * then serves every plane, whatever its strides, so all algorithms and transports run the same. */
#include "base/integers.h"
#include "base/memory.h"
#include "engine/fft.h"
#include "engine/planner.h"
#include "engine/real.h"
#include "machine/stores.h"

#include <fftw3.h>
#include <stdlib.h>
#include <string.h>

enum {
    TILE_BYTES = 512,
    TILE_REALS = TILE_BYTES / REAL_BYTES,
    ROWS_AT_ONCE = 4,
    MOST_BATCHED_ROWS = 16,
    ROWS_AHEAD = 8,
    BATCH_POINTS = 512
};
#define PLANNING_SECONDS 1.0

typedef struct {
    Fft fft;
    FftShape shape;
    ColumnJob job;
    FFTW(plan) plan;
    int64_t tile_pitch, buffer_bytes;
    char *buffers; /* for each thread, an input and an output */
} Kernel;

static char *input_of(const Kernel *kernel, int thread) {
    return kernel->buffers + 2 * kernel->buffer_bytes * thread;
}

static char *execute(const Kernel *kernel, int thread, const char *input) {
    char *output = input_of(kernel, thread) + kernel->buffer_bytes;
    if (kernel->shape.kind != FOURIER)
        FFTW(execute_r2r)(kernel->plan, (Real *)input, (Real *)output);
    else if (!kernel->shape.halved)
        FFTW(execute_dft)(kernel->plan, (FFTW(complex) *)input, (FFTW(complex) *)output);
    else if (kernel->shape.inverse)
        FFTW(execute_dft_c2r)(kernel->plan, (FFTW(complex) *)input, (Real *)output);
    else
        FFTW(execute_dft_r2c)(kernel->plan, (Real *)input, (FFTW(complex) *)output);
    return output;
}

/* The hardware does not follow strides this long. */
static void prefetch_part(const char *part) {
    for (int line = 0; line < TILE_BYTES; line += 64)
        __builtin_prefetch(part + line);
}

/* `first` and `count` are in Reals. */
static inline void gather(const Kernel *kernel, const ColumnJob *job, int64_t first, int64_t count,
                          char *tile) {
    const Scale *scale = job->scale;
    int halves = reals_in_value(kernel->shape.element) - 1;
    Real by_column[TILE_REALS];
    for (int64_t i = 0; i < count; i++)
        by_column[i] = scale ? (Real)(scale->plane * scale->by_column[(first + i) >> halves]) : 1;
    int64_t length = kernel->shape.length;
    for (int64_t row = 0; row < length; row++) {
        const Real *restrict from = (const Real *)job->from[row] + first;
        Real *restrict to = (Real *)(tile + row * kernel->tile_pitch);
        Real by_row = scale ? (Real)scale->by_row[row] : 1;
        if (row + ROWS_AHEAD < length)
            prefetch_part(job->from[row + ROWS_AHEAD] + first * REAL_BYTES);
        for (int64_t i = 0; i < count; i++)
            to[i] = from[i] * (by_row * by_column[i]);
    }
}

static inline void transform_tile(const Kernel *kernel, int thread, const ColumnJob *job,
                                  int64_t first, int64_t count) {
    char *tile = input_of(kernel, thread);
    gather(kernel, job, first, count, tile);
    const char *output = execute(kernel, thread, tile);
    for (int64_t row = 0; row < kernel->shape.length; row++)
        memcpy(job->to[row] + first * REAL_BYTES, output + row * kernel->tile_pitch,
               (size_t)(count * REAL_BYTES));
}

static void begin_plane(Fft *fft, const ColumnJob *job) {
    ((Kernel *)fft)->job = *job;
}

static void transform_columns(Fft *fft, int thread, int64_t first, int64_t count) {
    const Kernel *kernel = (Kernel *)fft;
    int parts = reals_in_value(kernel->shape.element);
    /* The constant lets the compiler unroll the copies of a full tile. */
    if (count * parts == TILE_REALS)
        transform_tile(kernel, thread, &kernel->job, first * parts, TILE_REALS);
    else
        transform_tile(kernel, thread, &kernel->job, first * parts, count * parts);
}

static int64_t row_bytes(FftShape shape, bool of_spectrum) {
    if (!shape.halved)
        return shape.length * element_bytes(shape.element);
    return (of_spectrum ? 2 * (shape.length / 2 + 1) : shape.length) * shape.element.components *
           REAL_BYTES;
}

/* FFTW allocates a buffer in each call of a cosine or sine transform, so one takes many rows. */
static bool batches_rows(FftShape shape) {
    return !shape.width && !shape.element.is_complex && shape.element.components == 1;
}

static void transform_batch(Fft *fft, int thread, const RowJob *jobs, int64_t count) {
    const Kernel *kernel = (Kernel *)fft;
    int64_t bytes = row_bytes(kernel->shape, false);
    char *input = input_of(kernel, thread);
    for (int64_t i = 0; i < count; i++)
        memcpy(input + i * bytes, jobs[i].from, (size_t)bytes);
    const char *output = execute(kernel, thread, input);
    for (int64_t i = 0; i < count; i++)
        copy_bytes(jobs[i].to, output + i * bytes, bytes, jobs[i].stream);
}

static void transform_rows(Fft *fft, int thread, const RowJob *jobs, int64_t count) {
    const Kernel *kernel = (Kernel *)fft;
    FftShape shape = kernel->shape;
    bool destroys_input = shape.halved && shape.inverse;
    for (int64_t i = 0; i < count; i++) {
        const char *input = jobs[i].from;
        /* The plan assumes the buffers' alignment. */
        if (destroys_input || FFTW(alignment_of)((Real *)input) != 0)
            input =
                memcpy(input_of(kernel, thread), input, (size_t)row_bytes(shape, shape.inverse));
        copy_bytes(jobs[i].to, execute(kernel, thread, input), row_bytes(shape, !shape.inverse),
                   jobs[i].stream);
    }
}

static void destroy(Fft *fft) {
    Kernel *kernel = (Kernel *)fft;
    lock_planner();
    if (kernel->plan)
        FFTW(destroy_plan)(kernel->plan);
    unlock_planner();
    free(kernel->buffers);
    free(kernel);
}

/* It has no default, so that the compiler names a kind that is missing. */
static FFTW(r2r_kind) fftw_kind(FftShape shape) {
    switch (shape.inverse ? inverse_kind(shape.kind) : shape.kind) {
    case COSINE_1:
        return FFTW_REDFT00;
    case COSINE_2:
        return FFTW_REDFT10;
    case COSINE_3:
        return FFTW_REDFT01;
    case COSINE_4:
        return FFTW_REDFT11;
    case SINE_1:
        return FFTW_RODFT00;
    case SINE_2:
        return FFTW_RODFT10;
    case SINE_3:
        return FFTW_RODFT01;
    case SINE_4:
        return FFTW_RODFT11;
    case FOURIER:
    case UNTOUCHED:
        break;
    }
    abort();
}

static FFTW(plan) make_plan(const Kernel *kernel, int columns, int stride) {
    FftShape shape = kernel->shape;
    int length = (int)shape.length;
    void *input = kernel->buffers;
    void *output = kernel->buffers + kernel->buffer_bytes;
    int parts = reals_in_value(shape.element);
    unsigned effort = shape.estimates ? FFTW_ESTIMATE : FFTW_MEASURE;
    if (batches_rows(shape))
        return FFTW(plan_many_r2r)(1, &length, columns, input, NULL, 1, length, output, NULL, 1,
                                   length, (FFTW(r2r_kind)[]){fftw_kind(shape)}, effort);
    if (shape.kind != FOURIER) /* of real and imaginary parts alike */
        return FFTW(plan_many_r2r)(1, &length, columns * parts, input, NULL, stride * parts, 1,
                                   output, NULL, stride * parts, 1,
                                   (FFTW(r2r_kind)[]){fftw_kind(shape)}, effort);
    if (shape.halved && shape.inverse)
        return FFTW(plan_many_dft_c2r)(1, &length, columns, input, NULL, stride, 1, output, NULL,
                                       stride, 1, effort);
    if (shape.halved)
        return FFTW(plan_many_dft_r2c)(1, &length, columns, input, NULL, stride, 1, output, NULL,
                                       stride, 1, effort);
    return FFTW(plan_many_dft)(1, &length, columns, input, NULL, stride, 1, output, NULL, stride, 1,
                               shape.inverse ? FFTW_BACKWARD : FFTW_FORWARD, effort);
}

Fft *IN_PRECISION(fftw_engine)(FftShape shape) {
    Kernel *kernel = try_allocate(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    int bytes = value_bytes(shape.element);
    int columns =
        shape.width ? (int)min64(shape.width, TILE_BYTES / bytes) : shape.element.components;
    if (batches_rows(shape))
        columns = (int)min64(MOST_BATCHED_ROWS, ceil_div(BATCH_POINTS, shape.length));
    /* A full tile gets a cache line of padding, or each column would fall into a few cache sets. */
    int stride = columns + (shape.width && columns * bytes == TILE_BYTES ? 64 / bytes : 0);
    kernel->fft = (Fft){.at_once = shape.width || batches_rows(shape) ? columns : ROWS_AT_ONCE,
                        .begin_plane = begin_plane,
                        .columns = transform_columns,
                        .rows = batches_rows(shape) ? transform_batch : transform_rows,
                        .destroy = destroy};
    kernel->shape = shape;
    kernel->tile_pitch = (int64_t)stride * bytes;
    kernel->buffer_bytes = round_up(shape.length * kernel->tile_pitch, 128);
    kernel->buffers = try_allocate(shape.threads, 2 * kernel->buffer_bytes);
    HostSettings host = borrow_planner(PLANNING_SECONDS);
    kernel->plan = kernel->buffers ? make_plan(kernel, columns, stride) : NULL;
    return_planner(host);
    if (kernel->plan)
        return &kernel->fft;
    destroy(&kernel->fft);
    return NULL;
}
