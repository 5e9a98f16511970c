#include "engine/sending.h"

#include "base/integers.h"
#include "engine/patches.h"
#include "machine/stores.h"
#include "machine/threads.h"

enum { ROWS_COPIED_AT_ONCE = 8 };

static int64_t rows_at_once(const RowQueue *queue) {
    return queue->row_fft ? queue->row_fft->at_once : ROWS_COPIED_AT_ONCE;
}

/* Threads need enough rows each to pay for meeting; a lone one sends as early as it can. */
static int64_t capacity_of(const RowQueue *queue) {
    return queue->threads > 1 ? MOST_QUEUED_ROWS : rows_at_once(queue);
}

static void finish_rows(void *state, int thread, int64_t first, int64_t count) {
    RowQueue *queue = state;
    if (queue->row_fft)
        queue->row_fft->rows(queue->row_fft, thread, queue->rows + first, count);
    else
        for (int64_t i = first; i < first + count; i++)
            copy_bytes(queue->rows[i].to, queue->rows[i].from, queue->row_bytes[i],
                       queue->rows[i].stream);
    if (thread == 0)
        queue->outlet->poll(queue->outlet);
}

static void flush(RowQueue *queue) {
    for_each_range(queue->threads, queue->queued_rows, rows_at_once(queue), finish_rows, queue);
    queue->outlet->finish(queue->outlet, queue->finished);
    queue->queued_rows = queue->finished = 0;
}

/* The next unit's rows for a peer mostly follow this one's. More of them would flood L1. */
static void claim_next(const Destination *destination) {
    enum { MOST_CLAIMED = 16 * KIB };
    const Patch *patch = &destination->patch;
    int64_t bytes = patch->rows.count * patch->pitch;
    if (destination->in_peer && bytes <= MOST_CLAIMED)
        claim_lines(patch->address + bytes, bytes);
}

static bool streams_to(const RowQueue *queue, const Destination *destination) {
    if (queue->streaming == STREAM_NONE || queue->streaming == STREAM_ALL)
        return queue->streaming == STREAM_ALL && !destination->cached;
    return destination->in_peer && !destination->cached &&
           destination->patch.bytes.count % CACHE_LINE == 0 &&
           (!queue->row_fft || queue->row_fft->streams);
}

static void queue_rows(RowQueue *queue, const Destination *destination, char *const *rows) {
    const Patch *patch = &destination->patch;
    bool stream = streams_to(queue, destination);
    if (!stream)
        claim_next(destination);
    for (int64_t i = 0; i < patch->rows.count; i++) {
        queue->rows[queue->queued_rows] =
            (RowJob){.from = rows[patch->rows.start + i] + patch->bytes.start,
                     .to = patch->address + i * patch->pitch,
                     .stream = stream,
                     .tile_pitch = queue->tile_pitch};
        queue->row_bytes[queue->queued_rows++] = patch->bytes.count;
        queue->finished += destination->awaited && i + 1 == patch->rows.count;
        if (queue->queued_rows == capacity_of(queue))
            flush(queue);
    }
}

void send_rows(RowQueue *queue, int64_t unit, char *const *rows) {
    DestinationState state = DESTINATION_READY;
    while (state != DESTINATION_NONE) {
        Destination destination;
        state = queue->outlet->next(queue->outlet, unit, &destination);
        if (state == DESTINATION_READY)
            queue_rows(queue, &destination, rows);
        else
            flush(queue);
    }
}

int list_destinations(Outlet *outlet, int64_t unit, char **rows) {
    int awaited = 0;
    for (Destination destination; outlet->next(outlet, unit, &destination) == DESTINATION_READY;) {
        list_rows((Patches){.patches = &destination.patch, .count = 1}, rows);
        claim_next(&destination);
        awaited += destination.awaited;
    }
    return awaited;
}
