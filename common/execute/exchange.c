/* Exchange: every plane is computed into a send array, which then leaves as one all-to-all. */
#include "execute/blocks.h"
#include "machine/stores.h"

static bool by_collective(const Round *round) {
    return goes_by_collective(round, round->executor->transport->table->all_to_all);
}

static void begin(Round *round) {
    const Schedule *schedule = round->schedule;
    Block *blocks = round->executor->blocks;
    list_blocks(round, (Range){0, schedule->most_units}, by_collective(round));
    /* Blocks for direct stores wait in the send array too, since exchange overlaps nothing. */
    for (const Link *link = schedule->out; link < schedule->out + schedule->out_count; link++)
        if (link->member != schedule->group.me)
            blocks[link->member].out = block_of(round, link, (Range){0, schedule->most_units});
    lay_out_send_array(round, 0);
    if (!by_collective(round))
        round_begin(round, (Arrivals){.next = next_block, .state = round});
    else if (signals_by_stores(round->executor))
        round_begin(round, (Arrivals){.next = no_arrivals});
}

static Placement place(Round *round, const Message *message) {
    return (Placement){.address = place_in_send_array(round, message)};
}

static void store_directly(Round *round) {
    Group group = round->schedule->group;
    for (int shift = 1; shift < group.size; shift++) {
        int member = (group.me + shift) % group.size;
        char *array = reachable_array(round, member);
        Block *block = &round->executor->blocks[member];
        if (!array || !block->out.bytes)
            continue;
        wait_until_ready(round, member);
        copy_bytes(array + (block->out.offset - round->landing),
                   round->executor->segment + block->out_source, block->out.bytes, true);
        block->out.bytes = 0;
    }
    fence_streams();
}

/* Bulk writes are the best all-to-all that one-sided libraries have. Destinations rotate by rank.
 */
static void write_blocks(Round *round) {
    Executor *executor = round->executor;
    Transport *transport = executor->transport;
    Group group = round->schedule->group;
    for (int shift = 1; shift < group.size; shift++) {
        int member = (group.me + shift) % group.size;
        const Block *block = &executor->blocks[member];
        if (!block->out.bytes)
            continue;
        int slot = (int)(round->sent++ % round->departure->slots);
        wait_until_ready(round, member);
        transport->table->wait_source(transport, slot);
        transport->table->write(transport, slot, executor->segment + block->out_source, block->out);
    }
}

static void end(Round *round) {
    Executor *executor = round->executor;
    enter_phase(executor, FTB_STARTING_MESSAGES);
    store_directly(round);
    enter_phase(executor, FTB_WAITING);
    if (by_collective(round)) {
        AllToAll exchange = all_to_all_of(round);
        executor->transport->table->all_to_all(executor->transport, &exchange);
    } else {
        write_blocks(round);
    }
    if (!by_collective(round) || signals_by_stores(executor))
        round_end(round);
}

const Delivery exchange_delivery = {.begin = begin, .place = place, .end = end};
