/* Exchange: every plane is computed into a send array, which then leaves as one all-to-all. */
#include "base/stores.h"
#include "execute/blocks.h"

#include <assert.h>

static bool by_collective(const Round *round) {
    return goes_by_collective(round, round->executor->transport->table->all_to_all);
}

/* The send array holds the blocks in the members' order, each laid out as it will land. */
static void begin(Round *round) {
    const Redistribution *r = round->redistribution;
    Share planes = {0, planes_sent(r, 0)};
    int me = r->group.me;
    int64_t source = round->executor->plan.send_offset;
    for (int member = 0; member < r->group.size; member++) {
        Block *block = &round->executor->blocks[member];
        *block = (Block){.out = block_between(r, me, member, planes, member),
                         .out_source = source,
                         .in = block_between(r, member, me, planes, member)};
        if (member == me && !is_sent_to(round, me, by_collective(round)))
            block->out.bytes = block->in.bytes = 0;
        source += block->out.bytes;
    }
    assert(source <= round->executor->plan.signal_offset);
    if (!by_collective(round))
        round_begin(round, (Arrivals){.next = next_block, .state = round});
}

static Placement place(Round *round, const Message *message) {
    const Block *block = &round->executor->blocks[message->target];
    int64_t offset = round->redistribution->landing_array + message->offset;
    if (block->out.bytes)
        offset += block->out_source - block->out.offset;
    return (Placement){.address = round->executor->segment + offset};
}

static void store_directly(Round *round) {
    const Redistribution *r = round->redistribution;
    for (int shift = 1; shift < r->group.size; shift++) {
        int member = (r->group.me + shift) % r->group.size;
        char *array = reachable_array(round, member);
        Block *block = &round->executor->blocks[member];
        if (!array)
            continue;
        await_leave(round, member);
        copy_bytes(array + (block->out.offset - r->landing_array),
                   round->executor->segment + block->out_source, block->out.bytes, true);
        block->out.bytes = block->in.bytes = 0;
    }
    fence_streams();
}

/* Bulk writes are the best all-to-all that one-sided libraries have. Destinations rotate by rank.
 */
static void write_blocks(Round *round) {
    Executor *executor = round->executor;
    Transport *transport = executor->transport;
    Group group = round->redistribution->group;
    for (int shift = 1; shift < group.size; shift++) {
        int member = (group.me + shift) % group.size;
        const Block *block = &executor->blocks[member];
        if (!block->out.bytes)
            continue;
        int slot = (int)(round->sent++ % executor->plan.slots);
        await_leave(round, member);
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
        round_end(round);
    }
}

const Delivery exchange_delivery = {.begin = begin, .place = place, .end = end};
