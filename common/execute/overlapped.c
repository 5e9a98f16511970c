/* Slabs and pencils: each message is computed into a ring of send buffers and leaves at once. */
#include "execute/round.h"

#include <assert.h>

static Piece piece_of(const Round *round, const Message *message) {
    return (Piece){.peer = group_rank(round->schedule->group, message->link->member),
                   .offset = round->landing + message->offset,
                   .bytes = message->bytes};
}

static char *buffer_of(const Round *round, int slot) {
    return round->executor->segment + buffer_offset(round, slot);
}

/* Direct stores are mutual, so a member that this rank reaches sends it no messages. */
static bool next_arrival(void *state, Piece *piece) {
    Round *round = state;
    Message message;
    while (next_incoming(round->schedule, &round->arrivals, &message))
        if (!reachable_array(round, message.link->member)) {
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

/* Message i takes slot i % window, once message i - window has been sent and has left it. */
static Placement place(Round *round, const Message *message) {
    char *array = reachable_array(round, message->link->member);
    if (array) {
        wait_until_ready(round, message->link->member);
        return (Placement){.address = array + message->offset};
    }
    Executor *executor = round->executor;
    int64_t window = round->departure->window;
    assert(round->placed - round->sent < window &&
           message->bytes <= round->departure->buffer_bytes);
    int slot = (int)(round->placed % window);
    if (round->placed++ >= window) {
        ftb_phase computing = enter_phase(executor, FTB_WAITING);
        executor->transport->table->wait_source(executor->transport, slot);
        enter_phase(executor, computing);
    }
    return (Placement){.address = buffer_of(round, slot), .to_send = true, .cached = true};
}

static void send(Round *round, const Message *message) {
    Executor *executor = round->executor;
    Transport *transport = executor->transport;
    bool overlap = executor->settings.overlap;
    int slot = (int)(round->sent++ % round->departure->window);
    Piece piece = piece_of(round, message);
    wait_until_ready(round, message->link->member);
    ftb_phase computing = enter_phase(executor, overlap ? FTB_STARTING_MESSAGES : FTB_WAITING);
    if (overlap)
        transport->table->write(transport, slot, buffer_of(round, slot), piece);
    else
        transport->table->deliver(transport, buffer_of(round, slot), piece);
    enter_phase(executor, computing);
    poll_in_turn(round);
}

const Delivery overlapped_delivery = {
    .begin = begin, .place = place, .send = send, .step = poll_in_turn, .end = round_end};
