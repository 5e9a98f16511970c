/* Chunks: a few planes are computed into a row of send buffers, one for each member. They then
 * leave as one non-blocking all-to-all, or as a write to each. Chunk i takes row i % window.
 *
 * Every member starts as many all-to-alls as the one with the most planes, even if some are empty.
 * A group with no planes starts one too, as all ranks make their groups' communicators together.
 */
#include "execute/blocks.h"

#include <assert.h>

static bool by_collective(const Round *round) {
    return goes_by_collective(round, round->executor->transport->table->start_all_to_all);
}

static Share planes_of(const Round *round, int64_t chunk) {
    int64_t planes = round->executor->plan.settings.planes;
    return (Share){chunk * planes, planes};
}

/* A collective uses the first slot of its row. */
static int slot_of(const Round *round, int64_t chunk, int member) {
    const Plan *plan = &round->executor->plan;
    return (int)(chunk % plan->settings.window * (plan->slots / plan->settings.window) + member);
}

static void begin(Round *round) {
    round_begin(round, (Arrivals){.next = by_collective(round) ? no_arrivals : next_block,
                                  .state = round,
                                  .delivered = !round->executor->settings.overlap});
}

static void claim_buffers(Round *round, int64_t chunk) {
    Executor *executor = round->executor;
    for (; round->placed <= chunk; round->placed++) {
        assert(round->placed - round->sent < executor->plan.settings.window);
        if (round->placed < executor->plan.settings.window)
            continue;
        ftb_phase computing = enter_phase(executor, FTB_WAITING);
        for (int member = 0; member < (by_collective(round) ? 1 : round->schedule->group.size);
             member++)
            executor->transport->table->wait_source(executor->transport,
                                                    slot_of(round, round->placed, member));
        enter_phase(executor, computing);
    }
}

static Placement place(Round *round, const Message *message) {
    int member = message->link->member;
    if (!is_sent_to(round, member, by_collective(round))) {
        await_leave(round, member);
        return (Placement){.address = reachable_array(round, member) + message->offset};
    }
    int64_t chunk = message->unit / round->executor->plan.settings.planes;
    claim_buffers(round, chunk);
    int64_t within = round->landing + message->offset -
                     block_of(round, message->link, planes_of(round, chunk)).offset;
    assert(within + message->bytes <= round->executor->plan.slot_bytes);
    return (Placement){.address =
                           slot_buffer(round->executor, slot_of(round, chunk, member)) + within,
                       .cached = true};
}

static void list_chunk(const Round *round, int64_t chunk) {
    Executor *executor = round->executor;
    list_blocks(round, planes_of(round, chunk), by_collective(round));
    for (int member = 0; member < round->schedule->group.size; member++)
        executor->blocks[member].out_source =
            slot_buffer(executor, slot_of(round, chunk, member)) - executor->segment;
}

static void start_collective(Round *round, int64_t chunk) {
    Executor *executor = round->executor;
    Transport *transport = executor->transport;
    AllToAll exchange = all_to_all_of(round);
    exchange.key = (int)(chunk * ROUND_KEYS + round->key);
    transport->table->start_all_to_all(transport, slot_of(round, chunk, 0), &exchange);
    if (!executor->settings.overlap)
        transport->table->wait_source(transport, slot_of(round, chunk, 0));
}

static void write_blocks(Round *round, int64_t chunk) {
    Executor *executor = round->executor;
    Transport *transport = executor->transport;
    Group group = round->schedule->group;
    for (int shift = 1; shift < group.size; shift++) {
        int member = (group.me + shift) % group.size;
        Block block = executor->blocks[member];
        if (!block.out.bytes)
            continue;
        await_leave(round, member);
        const char *source = executor->segment + block.out_source;
        if (executor->settings.overlap)
            transport->table->write(transport, slot_of(round, chunk, member), source, block.out);
        else
            transport->table->deliver(transport, source, block.out);
    }
}

static void send_chunks_before(Round *round, int64_t end) {
    Executor *executor = round->executor;
    for (; round->sent < end; round->sent++) {
        claim_buffers(round, round->sent);
        ftb_phase computing =
            enter_phase(executor, executor->settings.overlap ? FTB_STARTING_MESSAGES : FTB_WAITING);
        list_chunk(round, round->sent);
        (by_collective(round) ? start_collective : write_blocks)(round, round->sent);
        enter_phase(executor, computing);
    }
}

static void planes_done(Round *round, int64_t planes) {
    send_chunks_before(round, planes / round->executor->plan.settings.planes);
}

static void end(Round *round) {
    int64_t planes = max64(1, round->schedule->most_units);
    send_chunks_before(round, ceil_div(planes, round->executor->plan.settings.planes));
    round_end(round);
}

const Delivery chunks_delivery = {
    .begin = begin, .place = place, .step = poll_in_turn, .planes_done = planes_done, .end = end};
