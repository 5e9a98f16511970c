/* Slabs and pencils: each message is computed into a ring of send buffers and leaves at once. */
#include "algorithm/round.h"

static Piece piece_of(const Round *round, const Message *message, int member) {
    const Redistribution *redistribution = round->redistribution;
    return (Piece){group_rank(redistribution->group, member),
                   redistribution->landing_array + message->offset, message->bytes};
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
    Phase computing = meter_enter(round->meter, PHASE_START);
    transport_begin_round(round->transport,
                          (Arrivals){next_arrival, round, !round->settings.overlap},
                          (int)round->plan->settings.window);
    meter_enter(round->meter, computing);
}

static char *slot_buffer(const Round *round, int slot) {
    return round->segment + round->plan->send_offset + slot * round->plan->slot_bytes;
}

static Placement place(Round *round, const Message *message) {
    char *array = reachable_array(round, message->target);
    if (array)
        return (Placement){array + message->offset, false};
    int64_t window = round->plan->settings.window;
    int slot = (int)(round->placed % window);
    if (round->placed++ >= window) {
        Phase computing = meter_enter(round->meter, PHASE_WAIT);
        transport_wait_source(round->transport, slot);
        meter_enter(round->meter, computing);
    }
    return (Placement){slot_buffer(round, slot), true};
}

/* Without a NIC that does the work, nothing moves unless the library is called. */
static void step(Round *round) {
    if (round->settings.poll == 0 || ++round->steps < round->settings.poll)
        return;
    round->steps = 0;
    Phase before = meter_enter(round->meter, PHASE_POLL);
    transport_progress(round->transport);
    meter_enter(round->meter, before);
}

static void send(Round *round, const Message *message) {
    int slot = (int)(round->sent++ % round->plan->settings.window);
    Piece piece = piece_of(round, message, message->target);
    Phase computing = meter_enter(round->meter, round->settings.overlap ? PHASE_START : PHASE_WAIT);
    if (round->settings.overlap)
        transport_write(round->transport, slot, slot_buffer(round, slot), piece);
    else
        transport_deliver(round->transport, slot_buffer(round, slot), piece);
    meter_enter(round->meter, computing);
    step(round);
}

static void end(Round *round) {
    meter_enter(round->meter, PHASE_WAIT);
    transport_end_round(round->transport, round->redistribution->group);
}

const Delivery overlapped_delivery = {begin, place, send, step, end};
