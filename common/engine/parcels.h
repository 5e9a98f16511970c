/* Finishes the rows of the plane buffer, in the outlet's order, straight into the place that each
 * leaves from. Rows are queued, so that an FFT gets several at once however small the parcels are.
 */
#ifndef FTBENCH_PARCELS_H
#define FTBENCH_PARCELS_H

#include "engine/engine.h"
#include "engine/fft.h"

enum { MOST_QUEUED_ROWS = 256 };

typedef struct {
    Outlet *outlet;
    Fft *row_fft; /* NULL if rows are only copied */
    int threads;
    int64_t tile_pitch;
    bool stream;
    int queued_rows, finished_parcels; /* awaited ones, whose last row is queued */
    RowJob rows[MOST_QUEUED_ROWS];
    int64_t row_bytes[MOST_QUEUED_ROWS];
} RowQueue;

void fill_parcels(RowQueue *queue, int64_t plane, char *const *rows);

/* For a plane whose columns come last. Puts into `rows` the places of as many parcels of whole rows
 * as the outlet gives at once, and returns how many of them it awaits. */
int open_parcels(Outlet *outlet, int64_t plane, char **rows);

#endif
