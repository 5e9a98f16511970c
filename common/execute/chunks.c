/* Chunks: a few planes are computed into one buffer of the ring, with a block for each member. They
 * then leave as one non-blocking all-to-all, or as a write to each. Chunk i takes buffer i %
 * window.
 *
 * Every member starts as many all-to-alls as the one with the most planes, even if some are empty.
 * A group with no planes starts one too, as all ranks make their groups' communicators together.
 */
#include "execute/blocks.h"

#include <assert.h>

static bool by_collective(const Round *round) {
    return round->departure->first_key != NO_COLLECTIVES &&
           goes_by_collective(round, round->executor->transport->table->start_all_to_all);
}

/* A chunk's writes take its buffer's slots in turn, and a collective takes the first. */
static int slot_of(const Round *round, int64_t chunk, int64_t write) {
    const Departure *departure = round->departure;
    return (int)(chunk % departure->window * departure->links + write % departure->links);
}

static void begin(Round *round) {
    round_begin(round, (Arrivals){.next = by_collective(round) ? no_arrivals : next_block,
                                  .state = round,
                                  .delivered = !round->executor->settings.overlap});
}

/* Lists the blocks of the chunk that is to be sent next, once its buffer is free. */
static void open_chunk(Round *round) {
    Executor *executor = round->executor;
    const Departure *departure = round->departure;
    if (round->placed > round->sent)
        return;
    int64_t chunk = round->placed++;
    if (chunk >= departure->window) {
        ftb_phase computing = enter_phase(executor, FTB_WAITING);
        for (int64_t i = 0; i < (by_collective(round) ? 1 : departure->links); i++)
            executor->transport->table->wait_source(executor->transport, slot_of(round, chunk, i));
        enter_phase(executor, computing);
    }
    list_blocks(round, (Range){chunk * departure->planes, departure->planes}, by_collective(round));
    lay_out_send_array(round, chunk % departure->window);
}

static Placement place(Round *round, const Message *message) {
    int member = message->link->member;
    if (!is_sent_to(round, member, by_collective(round))) {
        wait_until_ready(round, member);
        return (Placement){.address = reachable_array(round, member) + message->offset};
    }
    assert(message->unit / round->departure->planes == round->sent);
    open_chunk(round);
    return (Placement){.address = place_in_send_array(round, message), .cached = true};
}

static void start_collective(Round *round, int64_t chunk) {
    Executor *executor = round->executor;
    Transport *transport = executor->transport;
    const Departure *departure = round->departure;
    AllToAll exchange = all_to_all_of(round);
    exchange.key = (int)(departure->first_key + round->spare * departure->chunks + chunk);
    transport->table->start_all_to_all(transport, slot_of(round, chunk, 0), &exchange);
    if (!executor->settings.overlap)
        transport->table->wait_source(transport, slot_of(round, chunk, 0));
}

static void write_blocks(Round *round, int64_t chunk) {
    Executor *executor = round->executor;
    Transport *transport = executor->transport;
    const Schedule *schedule = round->schedule;
    for (int i = 0; i < schedule->out_count; i++) {
        int member = schedule->out[i].member;
        Block block = executor->blocks[member];
        if (!block.out.bytes)
            continue;
        wait_until_ready(round, member);
        const char *source = executor->segment + block.out_source;
        if (!executor->settings.overlap) {
            transport->table->deliver(transport, source, block.out);
            continue;
        }
        if (i >= round->departure->links)
            transport->table->wait_source(transport, slot_of(round, chunk, i));
        transport->table->write(transport, slot_of(round, chunk, i), source, block.out);
    }
}

static void send_chunks_before(Round *round, int64_t end) {
    Executor *executor = round->executor;
    for (; round->sent < end; round->sent++) {
        open_chunk(round);
        ftb_phase computing =
            enter_phase(executor, executor->settings.overlap ? FTB_STARTING_MESSAGES : FTB_WAITING);
        (by_collective(round) ? start_collective : write_blocks)(round, round->sent);
        enter_phase(executor, computing);
    }
}

static void planes_done(Round *round, int64_t planes) {
    send_chunks_before(round, planes / round->departure->planes);
}

static void end(Round *round) {
    int64_t planes = max64(1, round->schedule->most_units);
    send_chunks_before(round, ceil_div(planes, round->departure->planes));
    round_end(round);
}

const Delivery chunks_delivery = {
    .begin = begin, .place = place, .step = poll_in_turn, .planes_done = planes_done, .end = end};
