/* Exchange: every plane is computed into a send array, which then leaves as one all-to-all. */
#include "algorithm/round.h"
#include "base/memory.h"
#include "engine/stores.h"

#include <stdlib.h>

static bool is_uniform(const Round *round) {
    const Redistribution *r = round->redistribution;
    const PlanSettings *settings = &round->plan->settings;
    const int64_t *n = settings->grid.n;
    int rows = settings->process_rows;
    int columns = settings->process_columns;
    bool even = n[X] % rows == 0 && n[Y] % rows == 0 && n[Y] % columns == 0 && n[Z] % columns == 0;
    return even && r->group.size >= LARGE_GROUP && !round->settings.direct;
}

static void begin(Round *round) {
    const Redistribution *r = round->redistribution;
    int me = r->group.me;
    int64_t source = round->plan->send_offset;
    round->blocks = allocate(r->group.size, sizeof *round->blocks);
    for (int member = 0; member < r->group.size; member++) {
        int peer = group_rank(r->group, member);
        Block *block = &round->blocks[member];
        block->out = (Piece){peer, r->landing_array + landing_offset(r, me, member, 0, 0),
                             block_bytes(r, me, member)};
        block->in = (Piece){peer, r->landing_array + landing_offset(r, member, me, 0, 0),
                            block_bytes(r, member, me)};
        block->out_source = source;
        if (member == me && !is_uniform(round))
            block->out.bytes = block->in.bytes = 0;
        source += block->out.bytes;
    }
}

static Placement place(Round *round, const Message *message) {
    const Block *block = &round->blocks[message->target];
    int64_t landing = round->redistribution->landing_array + message->offset;
    if (block->out.bytes == 0)
        return (Placement){round->segment + landing, false};
    return (Placement){round->segment + block->out_source + (landing - block->out.offset), false};
}

static void store_directly(Round *round) {
    const Redistribution *r = round->redistribution;
    for (int shift = 1; shift < r->group.size; shift++) {
        int member = (r->group.me + shift) % r->group.size;
        char *array = reachable_array(round, member);
        Block *block = &round->blocks[member];
        if (!array)
            continue;
        copy_bytes(array + (block->out.offset - r->landing_array),
                   round->segment + block->out_source, block->out.bytes, true);
        block->out.bytes = block->in.bytes = 0;
    }
    fence_streams();
}

static void end(Round *round) {
    const Plan *plan = round->plan;
    meter_enter(round->meter, PHASE_START);
    store_directly(round);
    meter_enter(round->meter, PHASE_WAIT);
    AllToAll exchange = {
        .group = round->redistribution->group,
        .blocks = round->blocks,
        .slots = (int)plan->settings.window,
        .source_array = plan->send_offset,
        .target_array = round->redistribution->landing_array,
        .extent = max64(plan->array_bytes, plan->segment_bytes - plan->send_offset),
        .unit = plan->settings.layout.element_bytes,
        .uniform = is_uniform(round),
    };
    transport_all_to_all(round->transport, &exchange);
    free(round->blocks);
}

const Delivery exchange_delivery = {.begin = begin, .place = place, .end = end};
