/* What the transforms of columns and of rows share: the tables, prefetching and the middle stages.
 */
#ifndef FTBENCH_STAGES_H
#define FTBENCH_STAGES_H

#include "base/integers.h"
#include "engine/fft.h"
#include "engine/vector/butterflies.h"

enum { LINE = 64, LINE_VECTORS = LINE / VECTOR_BYTES, TURNED = LANES / 2 };

typedef struct {
    Fft fft;
    int64_t length, width;
    int first_radix;
    bool inverse;      /* which is the forward transform with output k put at -k */
    int64_t eighth;    /* between the last stage's inputs: padded, to use all the cache's sets */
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

static inline Lanes *work_of(const Engine *engine, int thread) {
    return engine->work + thread * (8 * engine->eighth + engine->length);
}

/* Prefetches that are spread over the butterflies, so that memory overlaps with arithmetic. Columns
 * fetch their next tile. Rows fetch the next rows, which are one stretch of memory, and the places
 * that their own results go to. */
typedef struct {
    char *const *from, *const *to; /* `to` is NULL in place, or if stores are streamed */
    const char *stretch;
    int64_t offset, next, end;
} Background;

enum { TILE_BYTES = 2 * VECTOR_BYTES < LINE ? LINE : 2 * VECTOR_BYTES };
/* Tile rows to prefetch after a butterfly. Three stages must add up to 8, and the first has misses
 * of its own to wait for. */
enum { FIRST_STAGE_PREFETCHES = 1, MIDDLE_PREFETCHES = 4, LAST_STAGE_PREFETCHES = 3 };

INLINE void prefetch_tile(const char *first) {
    UNROLLED for (int line = 0; line < TILE_BYTES; line += LINE)
        __builtin_prefetch(first + line, 0, 2);
}

INLINE void background_step(Background *b, bool rows, int count) {
    if (b->next + count > b->end)
        return;
    UNROLLED for (int i = 0; i < count; i++) {
        size_t tile = (size_t)(b->next + i);
        prefetch_tile(rows ? b->stretch + tile * TILE_BYTES : b->from[tile] + b->offset);
        if (b->to)
            prefetch_tile(rows ? b->to[tile % LANES] + tile / LANES * TILE_BYTES
                               : b->to[tile] + b->offset);
    }
    b->next += count;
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
        background_step(background, rows, MIDDLE_PREFETCHES);
    }
}

/* Returns the last stage's twiddles. */
INLINE const Twiddle *middle_stages(const Engine *engine, Lanes *work, Background *background,
                                    bool rows) {
    const Twiddle *twiddles = engine->twiddles;
    int64_t part = engine->length / 8;
    for (int64_t span = engine->first_radix; span < part; twiddles += 7 * span, span *= 8)
        for (Lanes *eighth = work; eighth < work + 8 * engine->eighth; eighth += engine->eighth)
            for (Lanes *group = eighth; group < eighth + part; group += 8 * span)
                run_butterflies(group, span, span, twiddles, background, rows);
    return twiddles;
}

#endif
