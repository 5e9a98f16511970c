#include "contender.h"

#include "base/integers.h"
#include "engine/choice.h"
#include "runtime/allocate.h"

#include <stdlib.h>

typedef struct {
    Contender contender;
    const Workload *work;
    Fft *fft;
    char **rows; /* of all planes */
} Ours;

static void run_columns(Contender *contender) {
    const Ours *ours = (Ours *)contender;
    const Workload *work = ours->work;
    Fft *fft = ours->fft;
    for (int64_t plane = 0; plane < work->planes; plane++) {
        char *const *rows = ours->rows + plane * work->length;
        int64_t step = plane + 1 < work->planes ? work->length * work->pitch : 0;
        fft->begin_plane(fft, &(ColumnJob){.from = rows, .to = rows, .to_next_plane = step});
        for (int64_t first = 0; first < work->count; first += fft->at_once)
            fft->columns(fft, 0, first, min64(fft->at_once, work->count - first));
    }
}

static void run_rows(Contender *contender) {
    const Ours *ours = (Ours *)contender;
    int64_t rows = ours->work->planes * ours->work->count;
    for (int64_t first = 0; first < rows; first += ours->fft->at_once) {
        RowJob jobs[MOST_ROWS_AT_ONCE];
        int64_t count = min64(ours->fft->at_once, rows - first);
        for (int64_t i = 0; i < count; i++)
            jobs[i] = (RowJob){.from = ours->rows[first + i], .to = ours->rows[first + i]};
        ours->fft->rows(ours->fft, 0, jobs, count);
    }
}

static void destroy(Contender *contender) {
    Ours *ours = (Ours *)contender;
    ours->fft->destroy(ours->fft);
    free(ours->rows);
    free(ours);
}

Contender *vector_contender(const Workload *work, int bits) {
    FftShape shape = {.length = work->length,
                      .width = work->columns ? work->count : 0,
                      .element = one_complex(work->precision),
                      .threads = 1};
    if (bits > widest_vector_bits() || vector_bits_serving(bits, shape) != bits)
        return NULL;
    Fft *fft = fft_create((EngineChoice){.kind = ENGINE_VECTOR, .vector_bits = bits}, shape);
    if (!fft)
        return NULL;
    int64_t rows = work->planes * rows_of(work);
    Ours *ours = allocate(1, sizeof *ours);
    *ours = (Ours){.contender = {.run = work->columns ? run_columns : run_rows, .destroy = destroy},
                   .work = work,
                   .fft = fft,
                   .rows = allocate(rows, sizeof *ours->rows)};
    for (int64_t row = 0; row < rows; row++)
        ours->rows[row] = work->data + row * work->pitch;
    return &ours->contender;
}
