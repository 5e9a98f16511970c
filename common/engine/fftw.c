/* The FFTW engine. Columns are gathered, a few at a time, into a tile that stays in cache. One plan
 * then serves every plane, whatever its strides, so all algorithms and transports run the same. */
#include "base/integers.h"
#include "base/memory.h"
#include "engine/fft.h"
#include "engine/real.h"
#include "engine/stores.h"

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
} Engine;

static char *input_of(const Engine *engine, int thread) {
    return engine->buffers + 2 * engine->buffer_bytes * thread;
}

static char *execute(const Engine *engine, int thread, const char *input) {
    char *output = input_of(engine, thread) + engine->buffer_bytes;
    FFTW(execute_dft)(engine->plan, (FFTW(complex) *)input, (FFTW(complex) *)output);
    return output;
}

/* The hardware does not follow strides this long. */
static void prefetch_part(const char *part) {
    for (int line = 0; line < TILE_BYTES; line += 64)
        __builtin_prefetch(part + line);
}

static inline void gather(const Engine *engine, const ColumnJob *job, int64_t first, int64_t count,
                          char *tile) {
    const Scale *scale = job->scale;
    Real by_column[2 * TILE_COLUMNS];
    for (int64_t i = 0; i < 2 * count; i++)
        by_column[i] = scale ? (Real)(scale->plane * scale->by_column[first + i / 2]) : 1;
    int64_t length = engine->shape.length;
    for (int64_t row = 0; row < length; row++) {
        const Real *restrict from = (const Real *)job->from[row] + 2 * first;
        Real *restrict to = (Real *)(tile + row * engine->tile_pitch);
        Real by_row = scale ? (Real)scale->by_row[row] : 1;
        if (row + ROWS_AHEAD < length)
            prefetch_part(job->from[row + ROWS_AHEAD] + first * ELEMENT_BYTES);
        for (int64_t i = 0; i < 2 * count; i++)
            to[i] = from[i] * (by_row * by_column[i]);
    }
}

static inline void transform_tile(const Engine *engine, int thread, const ColumnJob *job,
                                  int64_t first, int64_t count) {
    char *tile = input_of(engine, thread);
    gather(engine, job, first, count, tile);
    const char *output = execute(engine, thread, tile);
    for (int64_t row = 0; row < engine->shape.length; row++)
        memcpy(job->to[row] + first * ELEMENT_BYTES, output + row * engine->tile_pitch,
               (size_t)(count * ELEMENT_BYTES));
}

static void begin_plane(Fft *fft, const ColumnJob *job) {
    ((Engine *)fft)->job = *job;
}

static void transform_columns(Fft *fft, int thread, int64_t first, int64_t count) {
    const ColumnJob *job = &((Engine *)fft)->job;
    /* The constant lets the compiler unroll the copies of a full tile. */
    if (count == TILE_COLUMNS)
        transform_tile((Engine *)fft, thread, job, first, TILE_COLUMNS);
    else
        transform_tile((Engine *)fft, thread, job, first, count);
}

static void transform_rows(Fft *fft, int thread, const RowJob *jobs, int64_t count) {
    const Engine *engine = (Engine *)fft;
    int64_t bytes = engine->shape.length * ELEMENT_BYTES;
    for (int64_t i = 0; i < count; i++) {
        const char *input = jobs[i].from;
        if (FFTW(alignment_of)((Real *)input) != 0) /* the plan assumes the buffers' alignment */
            input = memcpy(input_of(engine, thread), input, (size_t)bytes);
        copy_bytes(jobs[i].to, execute(engine, thread, input), bytes, jobs[i].stream);
    }
}

static void destroy(Fft *fft) {
    Engine *engine = (Engine *)fft;
    FFTW(destroy_plan)(engine->plan);
    free(engine->buffers);
    free(engine);
}

Fft *IN_PRECISION(fftw_engine)(FftShape shape) {
    Engine *engine = allocate(1, sizeof *engine);
    int columns = shape.width ? (int)min64(shape.width, TILE_COLUMNS) : 1;
    /* A full tile gets a line of padding, or each column would fall into a few cache sets. */
    int stride = columns + (columns == TILE_COLUMNS ? (int)(64 / ELEMENT_BYTES) : 0);
    engine->fft = (Fft){shape.width ? columns : ROWS_AT_ONCE, begin_plane, transform_columns,
                        transform_rows, destroy};
    engine->shape = shape;
    engine->tile_pitch = stride * ELEMENT_BYTES;
    engine->buffer_bytes = round_up(shape.length * engine->tile_pitch, 128);
    engine->buffers = allocate(shape.threads, 2 * engine->buffer_bytes);
    int length = (int)shape.length;
    FFTW(set_timelimit)(PLANNING_SECONDS);
    engine->plan =
        FFTW(plan_many_dft)(1, &length, columns, (FFTW(complex) *)engine->buffers, NULL, stride, 1,
                            (FFTW(complex) *)(engine->buffers + engine->buffer_bytes), NULL, stride,
                            1, shape.inverse ? FFTW_BACKWARD : FFTW_FORWARD, FFTW_MEASURE);
    return &engine->fft;
}
