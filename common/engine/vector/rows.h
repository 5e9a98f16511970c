/* Transforms of LANES rows, which are turned into lanes on the way in and back on the way out. */
#ifndef FTBENCH_ROWS_H
#define FTBENCH_ROWS_H

#include "engine/vector/stages.h"

/* TURNED consecutive elements of every row. They go `stride` apart. */
INLINE void load_turned(const RowJob *rows, int64_t element, Lanes *x, int stride) {
    Vector v[LANES];
    UNROLLED for (int row = 0; row < LANES; row++) v[row] =
        load(rows[row].from + element * ELEMENT_BYTES);
    transpose(v);
    transpose(v + TURNED);
    UNROLLED for (int i = 0; i < TURNED; i++) x[i * stride] = unzip((Pair){v[i], v[TURNED + i]});
}

INLINE void gather_rows(const Engine *engine, int radix, const RowJob *rows, Lanes *work) {
    int64_t step = engine->length / radix;
    const int32_t *place = engine->place;
    for (int64_t j = 0; j < step; j += TURNED) {
        Lanes inputs[TURNED * 16];
        for (int k = 0; k < radix; k++)
            load_turned(rows, j + k * step, inputs + k, radix);
        for (const Lanes *input = inputs; input < inputs + TURNED * radix; input += radix) {
            Lanes *x = work + *place++;
#define IN(k) input[k]
#define OUT(k, value) x[k] = (value)
            DFT(radix, IN, OUT)
#undef IN
#undef OUT
        }
    }
}

/* Whole cache lines, in one burst. Streamed stores lose half their speed if they are fused into the
 * last stage, or spread over the next rows' butterflies. */
INLINE void scatter_rows(const Engine *engine, char *const *to, const Lanes *work, bool stream) {
    const int32_t *result = engine->result;
    int64_t bytes = engine->length * ELEMENT_BYTES;
    for (int64_t offset = 0; offset < bytes; offset += LINE) {
        Vector v[LINE_VECTORS][LANES];
        UNROLLED for (int part = 0; part < LINE_VECTORS; part++) {
            UNROLLED for (int i = 0; i < TURNED; i++) {
                Pair pair = zip(work[*result++]);
                v[part][i] = pair.low;
                v[part][TURNED + i] = pair.high;
            }
            transpose(v[part]);
            transpose(v[part] + TURNED);
        }
        UNROLLED for (int row = 0; row < LANES; row++)
            UNROLLED for (int part = 0; part < LINE_VECTORS; part++)
                store(to[row] + offset + part * VECTOR_BYTES, v[part][row], stream);
    }
}

static void transform_rows(Fft *fft, int thread, const RowJob *jobs, int64_t count) {
    const Engine *engine = (Engine *)fft;
    Lanes *work = work_of(engine, thread);
    RowJob rows[LANES];
    char *to[LANES];
    bool stream = true;
    UNROLLED for (int lane = 0; lane < LANES; lane++) { /* idle lanes repeat the last row */
        rows[lane] = jobs[min64(lane, count - 1)];
        to[lane] = rows[lane].to;
        stream &= rows[lane].stream && (uintptr_t)rows[lane].to % LINE == 0;
    }
    /* The rows that come next nearly always follow these in memory. */
    int64_t pitch = rows[1].from - rows[0].from;
    Background background = {.rows = stream ? NULL : to,
                             .stretch = rows[LANES - 1].from + pitch,
                             .end = (uint64_t)(max64(0, LANES * pitch) / TILE_BYTES)};
    if (engine->first_radix == 4)
        gather_rows(engine, 4, rows, work);
    else if (engine->first_radix == 8)
        gather_rows(engine, 8, rows, work);
    else
        gather_rows(engine, 16, rows, work);
    run_butterflies(work, engine->last_span, engine->length / 8,
                    middle_stages(engine, work, &background, true), &background, true);
    if (stream)
        scatter_rows(engine, to, work, true);
    else
        scatter_rows(engine, to, work, false);
}

#endif
