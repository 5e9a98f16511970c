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
    Kernel *kernel = (Kernel *)fft;
    holdings_free(&kernel->holdings);
    free(kernel);
}

static bool allocate_tables(Kernel *kernel, FftShape shape) {
    Holdings *holdings = &kernel->holdings;
    int64_t n = kernel->length;
    kernel->place = hold(holdings, n, sizeof *kernel->place);
    kernel->result = hold(holdings, n, sizeof *kernel->result);
    kernel->twiddles = hold(holdings, n, sizeof(Twiddle));
    kernel->untangling = shape.real ? hold(holdings, n / 2 + 1, sizeof(Twiddle)) : NULL;
    kernel->work = hold(holdings, shape.threads * (work_size(kernel) + n), sizeof(Lanes));
    kernel->inputs = hold(holdings, n, sizeof(char *));
    kernel->outputs = hold(holdings, n, sizeof(char *));
    kernel->factors = hold(holdings, n, sizeof(Real));
    kernel->spare_rows = hold(holdings, shape.threads * n, sizeof(char *));
    return !holdings->failed;
}

static void fill_untangling(Kernel *kernel) {
    for (int64_t k = 0; k <= kernel->length / 2; k++) {
        double angle = M_PI * (double)k / (double)kernel->length;
        kernel->untangling[k] =
            kernel->inverse ? (Twiddle){(Real)-sin(angle), (Real)cos(angle)}
                            : (Twiddle){(Real)(-0.5 * sin(angle)), (Real)(-0.5 * cos(angle))};
    }
}

static void fill_tables(Kernel *kernel) {
    int64_t n = kernel->length, last = kernel->last_radix, part = n / last;
    for (int64_t j = 0; j < n / kernel->first_radix; j++) { /* its digits, reversed */
        int64_t place = j % last * kernel->last_span;
        for (int64_t rest = j / last, size = part / 8; rest; rest /= 8, size /= 8)
            place += rest % 8 * size;
        kernel->place[j] = (int32_t)place;
    }
    for (int64_t k = 0; k < n; k++)
        kernel->result[kernel->inverse ? -k & (n - 1) : k] =
            (int32_t)(k / part * kernel->last_span + k % part);
    Twiddle *next = kernel->twiddles;
    for (int64_t span = kernel->first_radix; span <= part; span *= 8)
        for (int64_t j = 0, radix = span < part ? 8 : last; j < span; j++)
            for (int k = 1; k < radix; k++) {
                double angle = -2 * M_PI * (double)(j * k) / (double)(radix * span);
                *next++ = (Twiddle){(Real)cos(angle), (Real)sin(angle)};
            }
}

static Fft *create(FftShape shape) {
    static const int first_radices[] = {8, 16, 4};
    Kernel *kernel = try_allocate(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    int64_t n = shape.real ? shape.length / 2 : shape.length;
    /* 16 x 16 saves columns a stage over 4 x 8 x 8. */
    int last_radix = shape.width && n >= 256 && __builtin_ctzll((uint64_t)n) % 3 == 2 ? 16 : 8;
    /* A butterfly's packed inputs must lie in one row. */
    bool packs = shape.width >= 16 * LANES && (shape.width & (shape.width - 1)) == 0;
    *kernel = (Kernel){
        .fft = {.block = shape.width ? TILE_BYTES / ELEMENT_BYTES : LANES,
                .begin_plane = begin_plane,
                .columns = transform_columns,
                .rows = transform_rows,
                .destroy = destroy,
                .pack = packs ? pack_columns : NULL},
        .length = n,
        .width = shape.width,
        .first_radix = first_radices[__builtin_ctzll((uint64_t)(n / last_radix)) % 3],
        .last_radix = last_radix,
        .inverse = shape.inverse,
        .row_shift =
            packs ? __builtin_ctzll((uint64_t)(shape.width * ELEMENT_BYTES / TILE_BYTES)) : 0,
        .last_span = n / last_radix + 1,
    };
    if (!allocate_tables(kernel, shape)) {
        destroy(&kernel->fft);
        return NULL;
    }
    fill_tables(kernel);
    if (shape.real)
        fill_untangling(kernel);
    for (int thread = 0; thread < shape.threads; thread++)
        for (int64_t row = 0; row < n; row++)
            kernel->spare_rows[thread * n + row] =
                (char *)(work_of(kernel, thread) + work_size(kernel) + row);
    return &kernel->fft;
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
