#include "execute/blocks.h"

static int64_t extent_of(const Plan *plan) {
    return max64(plan->array_bytes, plan->signal_offset - plan->send_offset);
}

bool goes_by_collective(const Round *round, bool library_has_it) {
    const Executor *executor = round->executor;
    int64_t units = extent_of(&executor->plan) / executor->plan.settings.layout.element_bytes;
    return library_has_it && units <= executor->transport->table->largest_collective;
}

bool is_uniform(const Round *round) {
    return plan_is_uniform(&round->executor->plan, round->redistribution) &&
           !round->executor->settings.direct;
}

bool is_sent_to(const Round *round, int member, bool collective) {
    return !reachable_array(round, member) || (collective && is_uniform(round));
}

Piece block_between(const Redistribution *r, int source, int target, Share planes, int peer) {
    int64_t first = min64(planes.start, planes_sent(r, source));
    return (Piece){.peer = group_rank(r->group, peer),
                   .offset = r->landing_array + landing_offset(r, source, target, first, 0),
                   .bytes = span_bytes(r, source, target, planes)};
}

/* At its step s, the member s + 1 below this one sends here. */
bool next_block(void *state, Piece *piece) {
    Round *round = state;
    const Redistribution *r = round->redistribution;
    const Plan *plan = &round->executor->plan;
    int64_t together = plan_has_chunks(plan) ? plan->settings.planes : planes_sent(r, 0);
    Group group = r->group;
    for (Cursor *at = &round->arrivals; at->plane < planes_sent(r, 0);
         at->plane += together, at->step = 0)
        while (at->step < group.size) {
            int source = (group.me + group.size - ++at->step) % group.size;
            *piece = block_between(r, source, group.me, (Share){at->plane, together}, source);
            if (piece->bytes && is_sent_to(round, source, false))
                return true;
        }
    return false;
}

AllToAll all_to_all_of(const Round *round) {
    const Executor *executor = round->executor;
    return (AllToAll){
        .group = round->redistribution->group,
        .blocks = executor->blocks,
        .source_array = executor->plan.send_offset,
        .target_array = round->redistribution->landing_array,
        .unit = executor->plan.settings.layout.element_bytes,
        .uniform = is_uniform(round),
        .epoch = executor->epoch,
    };
}
