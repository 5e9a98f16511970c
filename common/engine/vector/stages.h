/* What the transforms of columns and of rows share: the tables and the middle stages. */
#ifndef FTBENCH_STAGES_H
#define FTBENCH_STAGES_H

#include "base/integers.h"
#include "base/memory.h"
#include "engine/fft.h"
#include "engine/vector/butterflies.h"
#include "engine/vector/prefetch.h"

enum { LINE_VECTORS = LINE / VECTOR_BYTES, TURNED = LANES / 2 };

typedef struct {
    Fft fft;
    int64_t length, width; /* real rows are done as complex ones of half their length */
    int first_radix, last_radix;
    bool inverse;        /* which is the forward transform with output k put at -k */
    int row_shift;       /* log2 of the TILE_BYTES in a row, where planes can be packed */
    int64_t last_span;   /* between the last stage's inputs: padded, to use all the cache's sets */
    int32_t *place;      /* by first-stage butterfly: where in the work buffer its outputs go */
    int32_t *result;     /* by output of a row: where in the work buffer it ends up */
    Twiddle *twiddles;   /* stage after stage */
    Twiddle *untangling; /* of real rows, else NULL */
    Lanes *work; /* by thread: the work buffer, then room for a ragged edge or a tangled row */
    /* The current plane, and its rows and their factors in the order that the butterflies want. */
    ColumnJob job;
    char **inputs, **outputs;
    Real *factors;
    char **spare_rows; /* by thread */
    Holdings holdings;
} Kernel;

static inline int64_t work_size(const Kernel *kernel) {
    return kernel->last_radix * kernel->last_span;
}

static inline Lanes *work_of(const Kernel *kernel, int thread) {
    return kernel->work + thread * (work_size(kernel) + kernel->length);
}

/* `count` butterflies in place. */
INLINE void run_butterflies(Lanes *data, int64_t span, int64_t count, const Twiddle *twiddles,
                            Prefetcher *prefetcher, bool rows) {
    for (Lanes *x = data; x < data + count; x++, twiddles += 7) {
#define IN(k) twiddled(x, span, twiddles, k)
#define OUT(k, value) x[(k)*span] = (value)
        DFT8(IN, OUT, 0, 1)
#undef IN
#undef OUT
        prefetch_step(prefetcher, rows, PREFETCHES);
    }
}

/* Returns the last stage's twiddles. */
INLINE const Twiddle *middle_stages(const Kernel *kernel, Lanes *work, Prefetcher *prefetcher,
                                    bool rows) {
    const Twiddle *twiddles = kernel->twiddles;
    int64_t part = kernel->length / kernel->last_radix;
    for (int64_t span = kernel->first_radix; span < part; twiddles += 7 * span, span *= 8)
        for (Lanes *start = work; start < work + work_size(kernel); start += kernel->last_span)
            for (Lanes *group = start; group < start + part; group += 8 * span)
                run_butterflies(group, span, span, twiddles, prefetcher, rows);
    return twiddles;
}

#endif
