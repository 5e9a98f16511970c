/* Slabs and pencils: each message is computed into a ring of send buffers and leaves at once. */
#include "execute/delivery.h"

#include <assert.h>

static bool serves(const DeliveryRequest *request, Error *error) {
    if (request->has_batch && request->aggregate)
        return fail(error, FTB_BAD_OPTION,
                    "`aggregate` on sends whole blocks, and does not go with `batch`; keep one");
    return refuse_planes(request, error);
}

static Piece piece_of(const Round *round, const Message *message) {
    return (Piece){.peer = group_rank(round->schedule->group, message->link->member),
                   .offset = round->landing + message->offset,
                   .bytes = message->bytes};
}

/* Direct stores are mutual, so a member that this rank reaches sends it no messages. */
static bool next_arrival(void *state, Piece *piece) {
    Round *round = state;
    Message message;
    while (next_incoming(round->schedule, &round->arrivals, &message))
        if (!segment_of(round, message.link->member)) {
            *piece = piece_of(round, &message);
            return true;
        }
    return false;
}

static void begin(Round *round) {
    round_begin(round, (Arrivals){.next = next_arrival,
                                  .state = round,
                                  .delivered = !round->executor->settings.overlap});
}

/* A message takes the next buffer and its slot, once an earlier one has left them. */
static Placement place(Round *round, const Message *message) {
    char *segment = segment_of(round, message->link->member);
    if (segment) {
        wait_until_ready(round, message->link->member);
        return (Placement){segment, round->landing + message->offset};
    }
    Executor *executor = round->executor;
    int64_t count = round->buffers->count;
    assert(round->claimed - round->sent < count && message->bytes <= round->buffers->bytes);
    int slot = (int)(round->claimed % count);
    if (round->claimed++ >= count) {
        ftb_phase computing = enter_phase(executor, FTB_WAITING);
        executor->transport->table->wait_source(executor->transport, slot);
        enter_phase(executor, computing);
    }
    return (Placement){executor->segment, buffer_offset(round, slot), .to_send = true,
                       .cached = true};
}

static void send(Round *round, const Message *message) {
    Executor *executor = round->executor;
    Transport *transport = executor->transport;
    bool overlap = executor->settings.overlap;
    int slot = (int)(round->sent++ % round->buffers->count);
    const char *source = executor->segment + buffer_offset(round, slot);
    Piece piece = piece_of(round, message);
    wait_until_ready(round, message->link->member);
    ftb_phase computing = enter_phase(executor, overlap ? FTB_STARTING_MESSAGES : FTB_WAITING);
    if (overlap)
        transport->table->write(transport, slot, source, piece);
    else
        transport->table->deliver(transport, source, piece);
    enter_phase(executor, computing);
    poll_in_turn(round);
}

const Delivery slabs_delivery = {.serves = serves,
                                 .begin = begin,
                                 .place = place,
                                 .end = round_end,
                                 .send = send,
                                 .poll = poll_in_turn};
