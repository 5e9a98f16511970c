#include "execute/outbox.h"

#include <assert.h>

static ParcelState next(Outlet *outlet, int64_t plane, Parcel *parcel) {
    Outbox *outbox = (Outbox *)outlet;
    Executor *executor = outbox->round.executor;
    const Schedule *schedule = outbox->round.schedule;
    if (outbox->opened - outbox->closed ==
        min64(MOST_OPEN_MESSAGES, outbox->round.departure->window))
        return PARCEL_HELD;
    assert(plane >= outbox->cursor.unit); /* receivers expect the planes in order */
    if (plane != outbox->cursor.unit)
        outbox->cursor = (Cursor){.unit = plane};
    Message *message = &outbox->open[outbox->opened % MOST_OPEN_MESSAGES];
    if (!next_outgoing(schedule, &outbox->cursor, message))
        return PARCEL_NONE;
    assert(message->offset + message->bytes <= executor->plan.array_bytes);
    Placement placement = outbox->delivery->place(&outbox->round, message);
    outbox->opened += placement.to_send;
    int peer = group_rank(schedule->group, message->link->member);
    int element_bytes = schedule->reshape.layout.element_bytes;
    Range bytes = {message->columns.start * element_bytes, message->columns.count * element_bytes};
    executor->bytes_sent[peer] += message->rows.count * bytes.count;
    char *mine = executor->segment;
    bool is_mine =
        (uintptr_t)placement.address - (uintptr_t)mine < (uintptr_t)executor->plan.segment_bytes;
    *parcel = (Parcel){.segment = is_mine ? mine : executor->reachable[peer],
                       .patch = {message->rows, bytes, placement.address, message->pitch},
                       .awaited = placement.to_send,
                       .cached = placement.cached,
                       .own = message->link->member == schedule->group.me};
    return PARCEL_READY;
}

static void finish(Outlet *outlet, int count) {
    Outbox *outbox = (Outbox *)outlet;
    assert(outbox->closed + count <= outbox->opened);
    for (int i = 0; i < count; i++)
        outbox->delivery->send(&outbox->round,
                               &outbox->open[outbox->closed++ % MOST_OPEN_MESSAGES]);
}

static void planes_done(Outlet *outlet, int64_t planes) {
    Outbox *outbox = (Outbox *)outlet;
    if (outbox->delivery->planes_done)
        outbox->delivery->planes_done(&outbox->round, planes);
}

static void step(Outlet *outlet) {
    Outbox *outbox = (Outbox *)outlet;
    if (outbox->delivery->step)
        outbox->delivery->step(&outbox->round);
}

Outlet *outbox_open(Outbox *outbox, Round round) {
    static const Delivery *const deliveries[ALGORITHMS] = {[EXCHANGE] = &exchange_delivery,
                                                           [SLABS] = &overlapped_delivery,
                                                           [PENCILS] = &overlapped_delivery,
                                                           [CHUNKS] = &chunks_delivery,
                                                           [PARTITIONED] = &partitioned_delivery};
    outbox->outlet =
        (Outlet){.next = next, .finish = finish, .planes_done = planes_done, .step = step};
    outbox->round = round;
    outbox->delivery = round.schedule->reshape.layout.aggregated
                           ? &aggregated_delivery
                           : deliveries[round.departure->algorithm];
    outbox->outlet.awaits_planes = outbox->delivery->planes_done != NULL;
    outbox->cursor = (Cursor){0};
    outbox->opened = outbox->closed = 0;
    outbox->delivery->begin(&outbox->round);
    return &outbox->outlet;
}

void outbox_close(Outbox *outbox) {
    assert(outbox->closed == outbox->opened);
    outbox->delivery->end(&outbox->round);
}
