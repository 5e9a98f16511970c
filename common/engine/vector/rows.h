/* Transforms of LANES rows, which are turned into lanes on the way in and back on the way out. */
#ifndef FTBENCH_ROWS_H
#define FTBENCH_ROWS_H

#include "engine/vector/real_rows.h"

/* TURNED consecutive elements of every row. They go `stride` apart. */
INLINE void load_turned(const RowJob *rows, int64_t element, Lanes *x, int stride) {
    Vector v[LANES];
    UNROLLED for (int row = 0; row < LANES; row++) v[row] =
        load(rows[row].from + element * ELEMENT_BYTES);
    transpose(v);
    transpose(v + TURNED);
    UNROLLED for (int i = 0; i < TURNED; i++) x[i * stride] = unzip((Pair){v[i], v[TURNED + i]});
}

INLINE void gather_rows(const Kernel *kernel, int radix, const RowJob *rows, Lanes *work) {
    int64_t step = kernel->length / radix;
    const int32_t *place = kernel->place;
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

/* The first stage, of rows that have been turned into lanes already. */
INLINE void gather_turned(const Kernel *kernel, int radix, const Lanes *row, Lanes *work) {
    int64_t step = kernel->length / radix;
    for (int64_t j = 0; j < step; j++) {
        Lanes *x = work + kernel->place[j];
#define IN(k) row[j + (k)*step]
#define OUT(k, value) x[k] = (value)
        DFT(radix, IN, OUT)
#undef IN
#undef OUT
    }
}

static void gather_real_spectra(const Kernel *kernel, const RowJob *rows, Lanes *work) {
    Lanes *row = work + work_size(kernel);
    for (int64_t j = 0; j < kernel->length; j += TURNED)
        load_turned(rows, j, row + j, 1);
    tangle(kernel, row, load_column(rows, kernel->length));
    if (kernel->first_radix == 4)
        gather_turned(kernel, 4, row, work);
    else if (kernel->first_radix == 8)
        gather_turned(kernel, 8, row, work);
    else
        gather_turned(kernel, 16, row, work);
}

/* Whole cache lines, in one burst. Streamed stores lose half their speed if they are fused into the
 * last stage, or spread over the next rows' butterflies. */
INLINE void scatter_rows(const Kernel *kernel, char *const *to, const Lanes *work, bool stream) {
    const int32_t *result = kernel->result;
    int64_t bytes = kernel->length * ELEMENT_BYTES;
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
    const Kernel *kernel = (Kernel *)fft;
    Lanes *work = work_of(kernel, thread);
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
    Prefetcher prefetcher = {.rows = stream ? NULL : to,
                             .stretch = rows[LANES - 1].from + pitch,
                             .end = (uint64_t)(max64(0, LANES * pitch) / TILE_BYTES)};
    if (kernel->untangling && kernel->inverse)
        gather_real_spectra(kernel, rows, work);
    else if (kernel->first_radix == 4)
        gather_rows(kernel, 4, rows, work);
    else if (kernel->first_radix == 8)
        gather_rows(kernel, 8, rows, work);
    else
        gather_rows(kernel, 16, rows, work);
    run_butterflies(work, kernel->last_span, kernel->length / 8,
                    middle_stages(kernel, work, &prefetcher, true), &prefetcher, true);
    if (kernel->untangling && !kernel->inverse)
        store_column(to, kernel->length, untangle(kernel, work));
    if (stream)
        scatter_rows(kernel, to, work, true);
    else
        scatter_rows(kernel, to, work, false);
}

#endif
