/* What the transforms of columns and of rows share: the tables and the middle stages. */
#ifndef FTBENCH_STAGES_H
#define FTBENCH_STAGES_H

#include "base/integers.h"
#include "engine/fft.h"
#include "engine/vector/butterflies.h"
#include "engine/vector/prefetch.h"

enum { LINE_VECTORS = LINE / VECTOR_BYTES, TURNED = LANES / 2 };

typedef struct {
    Fft fft;
    int64_t length, width;
    int first_radix, last_radix;
    bool inverse;      /* which is the forward transform with output k put at -k */
    int row_shift;     /* log2 of the TILE_BYTES in a row, where planes can be packed */
    int64_t last_span; /* between the last stage's inputs: padded, to use all the cache's sets */
    int32_t *place;    /* by first-stage butterfly: where in the work buffer its outputs go */
    int32_t *result;   /* by output of a row: where in the work buffer it ends up */
    Twiddle *twiddles; /* stage after stage */
    Lanes *work;       /* by thread: the work buffer, then room for a ragged edge */
    /* The current plane, and its rows and their factors in the order that the butterflies want. */
    ColumnJob job;
    char **inputs, **outputs;
    Real *factors;
    char **spare_rows; /* by thread */
} Engine;

static inline int64_t work_size(const Engine *engine) {
    return engine->last_radix * engine->last_span;
}

static inline Lanes *work_of(const Engine *engine, int thread) {
    return engine->work + thread * (work_size(engine) + engine->length);
}

/* `count` butterflies in place. */
INLINE void run_butterflies(Lanes *data, int64_t span, int64_t count, const Twiddle *twiddles,
                            Background *background, bool rows) {
    for (Lanes *x = data; x < data + count; x++, twiddles += 7) {
#define IN(k) twiddled(x, span, twiddles, k)
#define OUT(k, value) x[(k)*span] = (value)
        DFT8(IN, OUT, 0, 1)
#undef IN
#undef OUT
        background_step(background, rows, PREFETCHES);
    }
}

/* Returns the last stage's twiddles. */
INLINE const Twiddle *middle_stages(const Engine *engine, Lanes *work, Background *background,
                                    bool rows) {
    const Twiddle *twiddles = engine->twiddles;
    int64_t part = engine->length / engine->last_radix;
    for (int64_t span = engine->first_radix; span < part; twiddles += 7 * span, span *= 8)
        for (Lanes *start = work; start < work + work_size(engine); start += engine->last_span)
            for (Lanes *group = start; group < start + part; group += 8 * span)
                run_butterflies(group, span, span, twiddles, background, rows);
    return twiddles;
}

#endif
