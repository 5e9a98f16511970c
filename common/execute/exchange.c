/* Exchange: every plane is computed into a send array, which then leaves as one all-to-all. */
#include "base/stores.h"
#include "execute/round.h"

#include <assert.h>

static bool is_uniform(const Round *round) {
    return plan_is_uniform(&round->executor->plan, round->redistribution) &&
           !round->executor->settings.direct;
}

static Piece block_between(const Redistribution *r, int source, int target, int peer) {
    return (Piece){.peer = peer,
                   .offset = r->landing_array + landing_offset(r, source, target, 0, 0),
                   .bytes = block_bytes(r, source, target)};
}

/* The send array holds the blocks in the members' order, each laid out as it will land. */
static void begin(Round *round) {
    const Redistribution *r = round->redistribution;
    int me = r->group.me;
    int64_t source = round->executor->plan.send_offset;
    for (int member = 0; member < r->group.size; member++) {
        int peer = group_rank(r->group, member);
        Block *block = &round->executor->blocks[member];
        *block = (Block){.out = block_between(r, me, member, peer),
                         .out_source = source,
                         .in = block_between(r, member, me, peer)};
        if (member == me && !is_uniform(round))
            block->out.bytes = block->in.bytes = 0;
        source += block->out.bytes;
    }
    assert(source <= round->executor->plan.segment_bytes);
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
        copy_bytes(array + (block->out.offset - r->landing_array),
                   round->executor->segment + block->out_source, block->out.bytes, true);
        block->out.bytes = block->in.bytes = 0;
    }
    fence_streams();
}

static void end(Round *round) {
    Executor *executor = round->executor;
    const Plan *plan = &executor->plan;
    enter_phase(executor, FTB_STARTING_MESSAGES);
    store_directly(round);
    enter_phase(executor, FTB_WAITING);
    AllToAll exchange = {
        .group = round->redistribution->group,
        .blocks = executor->blocks,
        .slots = (int)plan->settings.window,
        .source_array = plan->send_offset,
        .target_array = round->redistribution->landing_array,
        .extent = max64(plan->array_bytes, plan->segment_bytes - plan->send_offset),
        .unit = plan->settings.layout.element_bytes,
        .uniform = is_uniform(round),
    };
    if (executor->transport->table->all_to_all)
        executor->transport->table->all_to_all(executor->transport, &exchange);
    else
        all_to_all_by_writes(executor->transport, executor->segment, &exchange);
}

const Delivery exchange_delivery = {.begin = begin, .place = place, .end = end};
