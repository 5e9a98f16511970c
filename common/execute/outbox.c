#include "execute/outbox.h"

#include <assert.h>

static DestinationState next(Outlet *outlet, int64_t unit, Destination *destination) {
    Outbox *outbox = (Outbox *)outlet;
    Executor *executor = outbox->round.executor;
    const Schedule *schedule = outbox->round.schedule;
    if (outbox->opened - outbox->closed == min64(MOST_OPEN_MESSAGES, outbox->round.buffers->count))
        return DESTINATION_HELD;
    assert(unit >= outbox->cursor.unit); /* receivers expect the units in order */
    if (unit != outbox->cursor.unit)
        outbox->cursor = (Cursor){.unit = unit};
    Message *message = &outbox->open[outbox->opened % MOST_OPEN_MESSAGES];
    Cursor before = outbox->cursor;
    if (!next_outgoing(schedule, &outbox->cursor, message))
        return DESTINATION_NONE;
    assert(message->offset + message->bytes <= executor->plan.array_bytes);
    Placement placement = outbox->round.delivery->place(&outbox->round, message);
    if (!placement.segment) {
        outbox->cursor = before;
        return DESTINATION_HELD;
    }
    outbox->opened += placement.to_send;
    int peer = group_rank(schedule->group, message->link->member);
    int element_bytes = schedule->reshape.layout.element_bytes;
    Range bytes = {message->columns.start * element_bytes, message->columns.count * element_bytes};
    executor->bytes_sent[peer] += message->rows.count * bytes.count;
    *destination = (Destination){
        .segment = placement.segment,
        .patch = {message->rows, bytes, placement.segment + placement.offset, message->pitch},
        .awaited = placement.to_send,
        .cached = placement.cached,
        .in_peer = placement.segment != executor->segment,
        .to_self = message->link->member == schedule->group.me};
    return DESTINATION_READY;
}

static void finish(Outlet *outlet, int count) {
    Outbox *outbox = (Outbox *)outlet;
    assert(outbox->closed + count <= outbox->opened);
    for (int i = 0; i < count; i++)
        outbox->round.delivery->send(&outbox->round,
                                     &outbox->open[outbox->closed++ % MOST_OPEN_MESSAGES]);
}

static void units_done(Outlet *outlet, int64_t units) {
    Outbox *outbox = (Outbox *)outlet;
    if (outbox->round.delivery->units_done)
        outbox->round.delivery->units_done(&outbox->round, units);
}

static void poll(Outlet *outlet) {
    Outbox *outbox = (Outbox *)outlet;
    if (outbox->round.delivery->poll)
        outbox->round.delivery->poll(&outbox->round);
}

Outlet *outbox_open(Outbox *outbox, Round round) {
    outbox->outlet =
        (Outlet){.next = next, .finish = finish, .units_done = units_done, .poll = poll};
    outbox->round = round;
    outbox->round.delivery = delivery_for(round.schedule->reshape.layout.algorithm);
    outbox->outlet.awaits_units = outbox->round.delivery->units_done != NULL;
    outbox->cursor = (Cursor){0};
    outbox->opened = outbox->closed = 0;
    outbox->round.delivery->begin(&outbox->round);
    return &outbox->outlet;
}

bool outbox_fills_arrays(const Outbox *outbox) {
    const Round *round = &outbox->round;
    for (int member = 0; member < round->schedule->group.size; member++)
        if (!segment_of(round, member))
            return !has_ring(&round->schedule->reshape);
    return true;
}

void outbox_close(Outbox *outbox) {
    assert(outbox->closed == outbox->opened);
    outbox->round.delivery->end(&outbox->round);
}
