/* Finishes the rows of the plane buffer, in the order of the schedule, straight into the place that
 * each leaves from. Rows are queued, so that an engine gets several at once however small the
 * messages are. */
#ifndef FTBENCH_OUTBOX_H
#define FTBENCH_OUTBOX_H

#include "algorithm/round.h"
#include "engine/fft.h"

enum { OUTBOX_ROWS = 256 };

typedef struct {
    Round *round;
    const Delivery *delivery;
    Fft *row_fft; /* NULL if rows are only copied */
    int threads;
    int queued_rows, finished_messages;
    RowJob rows[OUTBOX_ROWS];
    int64_t row_bytes[OUTBOX_ROWS];
    Message messages[OUTBOX_ROWS]; /* whose last row is queued */
} Outbox;

void outbox_send_plane(Outbox *outbox, int64_t plane, char *const *rows);

/* Lets the network move between blocks of computing. `outbox` may be NULL. */
static inline void outbox_step(Outbox *outbox) {
    if (outbox && outbox->delivery->step)
        outbox->delivery->step(outbox->round);
}

#endif
