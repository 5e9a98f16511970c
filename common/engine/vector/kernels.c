/* The vector engine: power-of-two FFTs with one transform in each lane, by decimation in time.
 *
 *   memory --first stage--> work buffer --middle stages, in place--> --last stage--> memory
 *          radix 4, 8 or 16              radix 8                     radix 8 or 16
 *
 * Every butterfly also prefetches a little of the next block, so memory and arithmetic overlap.
 * Make compiles this file for each vector width and precision. */
#include "base/clock.h"
#include "base/memory.h"
#include "engine/vector/columns.h"
#include "engine/vector/rows.h"
#include "engine/vector/vector.h"

#include <math.h>
#include <stdlib.h>

static void destroy(Fft *fft) {
    Engine *engine = (Engine *)fft;
    void *owned[] = {engine->place,   engine->result,     engine->twiddles,
                     engine->work,    engine->inputs,     engine->outputs,
                     engine->factors, engine->spare_rows, engine};
    for (int i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}

static void make_tables(Engine *engine) {
    int64_t n = engine->length, last = engine->last_radix, part = n / last;
    engine->place = allocate(n, sizeof *engine->place);
    for (int64_t j = 0; j < n / engine->first_radix; j++) { /* its digits, reversed */
        int64_t place = j % last * engine->last_span;
        for (int64_t rest = j / last, size = part / 8; rest; rest /= 8, size /= 8)
            place += rest % 8 * size;
        engine->place[j] = (int32_t)place;
    }
    engine->result = allocate(n, sizeof *engine->result);
    for (int64_t k = 0; k < n; k++)
        engine->result[engine->inverse ? -k & (n - 1) : k] =
            (int32_t)(k / part * engine->last_span + k % part);
    Twiddle *next = engine->twiddles = allocate(n, sizeof *next);
    for (int64_t span = engine->first_radix; span <= part; span *= 8)
        for (int64_t j = 0, radix = span < part ? 8 : last; j < span; j++)
            for (int k = 1; k < radix; k++) {
                double angle = -2 * M_PI * (double)(j * k) / (double)(radix * span);
                *next++ = (Twiddle){(Real)cos(angle), (Real)sin(angle)};
            }
}

static Fft *create(FftShape shape) {
    static const int first_radices[] = {8, 16, 4};
    Engine *engine = allocate(1, sizeof *engine);
    int64_t n = shape.length;
    /* 16 x 16 saves columns a stage over 4 x 8 x 8. */
    int last_radix = shape.width && n >= 256 && __builtin_ctzll((uint64_t)n) % 3 == 2 ? 16 : 8;
    /* A butterfly's packed inputs must lie in one row. */
    bool packs = shape.width >= 16 * LANES && (shape.width & (shape.width - 1)) == 0;
    *engine = (Engine){
        .fft = {shape.width ? TILE_BYTES / ELEMENT_BYTES : LANES, begin_plane, transform_columns,
                transform_rows, destroy, packs ? pack_columns : NULL},
        .length = n,
        .width = shape.width,
        .first_radix = first_radices[__builtin_ctzll((uint64_t)(n / last_radix)) % 3],
        .last_radix = last_radix,
        .inverse = shape.inverse,
        .row_shift =
            packs ? __builtin_ctzll((uint64_t)(shape.width * ELEMENT_BYTES / TILE_BYTES)) : 0,
        .last_span = n / last_radix + 1,
    };
    make_tables(engine);
    engine->work = allocate(shape.threads * (work_size(engine) + n), sizeof(Lanes));
    engine->inputs = allocate(n, sizeof(char *));
    engine->outputs = allocate(n, sizeof(char *));
    engine->factors = allocate(n, sizeof(Real));
    engine->spare_rows = allocate(shape.threads * n, sizeof(char *));
    for (int thread = 0; thread < shape.threads; thread++)
        for (int64_t row = 0; row < n; row++)
            engine->spare_rows[thread * n + row] =
                (char *)(work_of(engine, thread) + work_size(engine) + row);
    return &engine->fft;
}

/* Independent chains of multiply-adds, enough to fill the pipelines. */
static double peak_flops(void) {
    enum { CHAINS = 12, STEPS = 200000 };
    static volatile Real opaque = 0.5F;
    Real factor = opaque;
    Vector chains[CHAINS];
    UNROLLED for (int i = 0; i < CHAINS; i++) chains[i] = (Vector){0} + (Real)i;
    double start = clock_seconds();
    for (int step = 0; step < STEPS; step++)
        UNROLLED for (int i = 0; i < CHAINS; i++) chains[i] = chains[i] * factor + factor;
    UNROLLED for (int i = 1; i < CHAINS; i++) chains[0] += chains[i];
    volatile Vector result = chains[0];
    (void)result;
    return 2.0 * sizeof(Vector) / sizeof(Real) * CHAINS * STEPS / (clock_seconds() - start);
}

const VectorKernels KERNELS_NAME = {create, peak_flops};
