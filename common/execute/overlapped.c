/* Slabs and pencils: each message is computed into a ring of send buffers and leaves at once. */
#include "execute/round.h"

#include <assert.h>

static Piece piece_of(const Round *round, const Message *message, int member) {
    const Redistribution *redistribution = round->redistribution;
    return (Piece){.peer = group_rank(redistribution->group, member),
                   .offset = redistribution->landing_array + message->offset,
                   .bytes = message->bytes};
}

/* Direct stores are mutual, so a member that this rank reaches sends it no messages. */
static bool next_arrival(void *state, Piece *piece) {
    Round *round = state;
    Message message;
    while (next_incoming(round->redistribution, &round->arrivals, &message))
        if (!reachable_array(round, message.source)) {
            *piece = piece_of(round, &message, message.source);
            return true;
        }
    return false;
}

static void begin(Round *round) {
    Executor *executor = round->executor;
    Transport *transport = executor->transport;
    ftb_phase computing = enter_phase(executor, FTB_STARTING_MESSAGES);
    Arrivals arrivals = {
        .next = next_arrival, .state = round, .delivered = !executor->settings.overlap};
    if (transport->table->begin_round)
        transport->table->begin_round(transport, arrivals, (int)executor->plan.settings.window);
    enter_phase(executor, computing);
}

static char *slot_buffer(const Executor *executor, int slot) {
    return executor->segment + executor->plan.send_offset + slot * executor->plan.slot_bytes;
}

/* Message i takes slot i % window, once message i - window has been sent and has left it. */
static Placement place(Round *round, const Message *message) {
    char *array = reachable_array(round, message->target);
    if (array)
        return (Placement){.address = array + message->offset};
    Executor *executor = round->executor;
    int64_t window = executor->plan.settings.window;
    assert(round->placed - round->sent < window && message->bytes <= executor->plan.slot_bytes);
    int slot = (int)(round->placed % window);
    if (round->placed++ >= window) {
        ftb_phase computing = enter_phase(executor, FTB_WAITING);
        executor->transport->table->wait_source(executor->transport, slot);
        enter_phase(executor, computing);
    }
    return (Placement){.address = slot_buffer(executor, slot), .to_send = true};
}

/* Without a NIC that does the work, nothing moves unless the library is called. */
static void step(Round *round) {
    Executor *executor = round->executor;
    if (executor->settings.poll == 0 || ++round->steps < executor->settings.poll)
        return;
    round->steps = 0;
    ftb_phase before = enter_phase(executor, FTB_POLLING);
    executor->transport->table->progress(executor->transport);
    enter_phase(executor, before);
}

static void send(Round *round, const Message *message) {
    Executor *executor = round->executor;
    Transport *transport = executor->transport;
    bool overlap = executor->settings.overlap;
    int slot = (int)(round->sent++ % executor->plan.settings.window);
    Piece piece = piece_of(round, message, message->target);
    ftb_phase computing = enter_phase(executor, overlap ? FTB_STARTING_MESSAGES : FTB_WAITING);
    if (overlap)
        transport->table->write(transport, slot, slot_buffer(executor, slot), piece);
    else
        transport->table->deliver(transport, slot_buffer(executor, slot), piece);
    enter_phase(executor, computing);
    step(round);
}

static void end(Round *round) {
    Transport *transport = round->executor->transport;
    assert(round->sent == round->placed);
    enter_phase(round->executor, FTB_WAITING);
    transport->table->end_round(transport, round->redistribution->group);
}

const Delivery overlapped_delivery = {
    .begin = begin, .place = place, .send = send, .step = step, .end = end};
