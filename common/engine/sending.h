/* Finishes the rows of a unit, in the outlet's order, straight into the place that each
 * leaves from. Rows are queued, so that an FFT gets several at once however small the messages are.
 */
#ifndef FTBENCH_SENDING_H
#define FTBENCH_SENDING_H

#include "engine/engine.h"
#include "engine/fft.h"

enum { MOST_QUEUED_ROWS = 256 };

typedef struct {
    Outlet *outlet;
    Fft *row_fft; /* NULL if rows are only copied */
    int threads;
    int64_t tile_pitch;
    Streaming streaming;
    int queued_rows;
    int finished; /* awaited destinations whose last row is queued */
    RowJob rows[MOST_QUEUED_ROWS];
    int64_t row_bytes[MOST_QUEUED_ROWS];
} RowQueue;

void send_rows(RowQueue *queue, int64_t unit, char *const *rows);

/* For a unit whose columns come last. Puts into `rows` as many destinations of whole rows
 * as the outlet gives at once, and returns how many of them it awaits. */
int list_destinations(Outlet *outlet, int64_t unit, char **rows);

#endif
