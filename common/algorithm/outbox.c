#include "algorithm/outbox.h"

#include "algorithm/threads.h"
#include "engine/stores.h"

enum { ROWS_COPIED_AT_ONCE = 8 };

static int64_t block_of(const Outbox *outbox) {
    return outbox->row_fft ? outbox->row_fft->block : ROWS_COPIED_AT_ONCE;
}

/* Threads need enough rows each to pay for meeting; a lone one sends as early as it can. */
static int64_t capacity_of(const Outbox *outbox) {
    return outbox->threads > 1 ? OUTBOX_ROWS : block_of(outbox);
}

static void finish_rows(void *state, int thread, int64_t first, int64_t count) {
    Outbox *outbox = state;
    if (outbox->row_fft)
        outbox->row_fft->rows(outbox->row_fft, thread, outbox->rows + first, count);
    else
        for (int64_t i = first; i < first + count; i++)
            copy_bytes(outbox->rows[i].to, outbox->rows[i].from, outbox->row_bytes[i],
                       outbox->rows[i].stream);
    if (thread == 0)
        outbox_step(outbox);
}

static void flush(Outbox *outbox) {
    for_each_block(outbox->threads, outbox->queued_rows, block_of(outbox), finish_rows, outbox);
    for (int i = 0; i < outbox->finished_messages; i++)
        outbox->delivery->send(outbox->round, &outbox->messages[i]);
    outbox->queued_rows = outbox->finished_messages = 0;
}

static void count_bytes(Round *round, const Message *message, int64_t bytes) {
    Route route = reachable_array(round, message->target) ? ROUTE_DIRECT : ROUTE_MESSAGE;
    round->meter->bytes[message->target == message->source ? ROUTE_OWN : route] += bytes;
    Group group = round->redistribution->group;
    if (round->node_of[group_rank(group, message->target)] !=
        round->node_of[group_rank(group, group.me)])
        round->meter->bytes_between_nodes += bytes;
}

static void queue_message(Outbox *outbox, const Message *message, char *const *rows) {
    Round *round = outbox->round;
    if (outbox->finished_messages == round->plan->settings.window)
        flush(outbox);
    Placement placement = outbox->delivery->place(round, message);
    int64_t element_bytes = round->plan->settings.layout.element_bytes;
    int64_t row_bytes = message->columns.count * element_bytes;
    count_bytes(round, message, message->rows.count * row_bytes);
    for (int64_t i = 0; i < message->rows.count; i++) {
        /* Send buffers are read again at once, so they are best left in cache. */
        outbox->rows[outbox->queued_rows] =
            (RowJob){rows[message->rows.start + i] + message->columns.start * element_bytes,
                     placement.address + i * message->pitch,
                     .stream = round->settings.stream && !placement.to_send};
        outbox->row_bytes[outbox->queued_rows++] = row_bytes;
        if (placement.to_send && i + 1 == message->rows.count)
            outbox->messages[outbox->finished_messages++] = *message;
        if (outbox->queued_rows == capacity_of(outbox))
            flush(outbox);
    }
}

void outbox_send_plane(Outbox *outbox, int64_t plane, char *const *rows) {
    Cursor cursor = {.plane = plane};
    Message message;
    while (next_outgoing(outbox->round->redistribution, &cursor, &message))
        queue_message(outbox, &message, rows);
    flush(outbox);
}
