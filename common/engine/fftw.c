/* The FFTW engine. Columns are gathered, a few at a time, into a tile that stays in cache. One plan
 * then serves every plane, whatever its strides, so all algorithms and transports run the same. */
#include "base/integers.h"
#include "base/memory.h"
#include "base/stores.h"
#include "engine/fft.h"
#include "engine/planner.h"
#include "engine/real.h"

#include <fftw3.h>
#include <stdlib.h>
#include <string.h>

enum {
    TILE_BYTES = 512,
    TILE_COLUMNS = TILE_BYTES / ELEMENT_BYTES,
    ROWS_AT_ONCE = 4,
    ROWS_AHEAD = 8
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
    if (!kernel->shape.real)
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

static inline void gather(const Kernel *kernel, const ColumnJob *job, int64_t first, int64_t count,
                          char *tile) {
    const Scale *scale = job->scale;
    Real by_column[2 * TILE_COLUMNS];
    for (int64_t i = 0; i < 2 * count; i++)
        by_column[i] = scale ? (Real)(scale->plane * scale->by_column[first + i / 2]) : 1;
    int64_t length = kernel->shape.length;
    for (int64_t row = 0; row < length; row++) {
        const Real *restrict from = (const Real *)job->from[row] + 2 * first;
        Real *restrict to = (Real *)(tile + row * kernel->tile_pitch);
        Real by_row = scale ? (Real)scale->by_row[row] : 1;
        if (row + ROWS_AHEAD < length)
            prefetch_part(job->from[row + ROWS_AHEAD] + first * ELEMENT_BYTES);
        for (int64_t i = 0; i < 2 * count; i++)
            to[i] = from[i] * (by_row * by_column[i]);
    }
}

static inline void transform_tile(const Kernel *kernel, int thread, const ColumnJob *job,
                                  int64_t first, int64_t count) {
    char *tile = input_of(kernel, thread);
    gather(kernel, job, first, count, tile);
    const char *output = execute(kernel, thread, tile);
    for (int64_t row = 0; row < kernel->shape.length; row++)
        memcpy(job->to[row] + first * ELEMENT_BYTES, output + row * kernel->tile_pitch,
               (size_t)(count * ELEMENT_BYTES));
}

static void begin_plane(Fft *fft, const ColumnJob *job) {
    ((Kernel *)fft)->job = *job;
}

static void transform_columns(Fft *fft, int thread, int64_t first, int64_t count) {
    const ColumnJob *job = &((Kernel *)fft)->job;
    /* The constant lets the compiler unroll the copies of a full tile. */
    if (count == TILE_COLUMNS)
        transform_tile((Kernel *)fft, thread, job, first, TILE_COLUMNS);
    else
        transform_tile((Kernel *)fft, thread, job, first, count);
}

static int64_t row_bytes(FftShape shape, bool of_spectrum) {
    if (!shape.real)
        return shape.length * ELEMENT_BYTES;
    return of_spectrum ? (shape.length / 2 + 1) * ELEMENT_BYTES : shape.length * REAL_BYTES;
}

static void transform_rows(Fft *fft, int thread, const RowJob *jobs, int64_t count) {
    const Kernel *kernel = (Kernel *)fft;
    FftShape shape = kernel->shape;
    bool destroys_input = shape.real && shape.inverse;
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
    if (kernel->plan)
        FFTW(destroy_plan)(kernel->plan);
    free(kernel->buffers);
    free(kernel);
}

static FFTW(plan) measure_plan(const Kernel *kernel, int columns, int stride) {
    FftShape shape = kernel->shape;
    int length = (int)shape.length;
    void *input = kernel->buffers;
    void *output = kernel->buffers + kernel->buffer_bytes;
    if (shape.real && shape.inverse)
        return FFTW(plan_dft_c2r_1d)(length, input, output, FFTW_MEASURE);
    if (shape.real)
        return FFTW(plan_dft_r2c_1d)(length, input, output, FFTW_MEASURE);
    return FFTW(plan_many_dft)(1, &length, columns, input, NULL, stride, 1, output, NULL, stride, 1,
                               shape.inverse ? FFTW_BACKWARD : FFTW_FORWARD, FFTW_MEASURE);
}

Fft *IN_PRECISION(fftw_engine)(FftShape shape) {
    Kernel *kernel = try_allocate(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    int columns = shape.width ? (int)min64(shape.width, TILE_COLUMNS) : 1;
    /* A full tile gets a line of padding, or each column would fall into a few cache sets. */
    int stride = columns + (columns == TILE_COLUMNS ? (int)(64 / ELEMENT_BYTES) : 0);
    kernel->fft = (Fft){.block = shape.width ? columns : ROWS_AT_ONCE,
                        .begin_plane = begin_plane,
                        .columns = transform_columns,
                        .rows = transform_rows,
                        .destroy = destroy};
    kernel->shape = shape;
    kernel->tile_pitch = stride * ELEMENT_BYTES;
    kernel->buffer_bytes = round_up(shape.length * kernel->tile_pitch, 128);
    kernel->buffers = try_allocate(shape.threads, 2 * kernel->buffer_bytes);
    HostSettings host = borrow_planner(PLANNING_SECONDS);
    kernel->plan = kernel->buffers ? measure_plan(kernel, columns, stride) : NULL;
    return_planner(host);
    if (kernel->plan)
        return &kernel->fft;
    destroy(&kernel->fft);
    return NULL;
}
