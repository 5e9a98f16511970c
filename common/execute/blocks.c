#include "execute/blocks.h"

#include <assert.h>

static int64_t largest_array(const Plan *plan) {
    return max64(plan->array_bytes, plan->signal_offset - plan->send_offset);
}

bool goes_by_collective(const Round *round, bool library_has_it) {
    const Executor *executor = round->executor;
    int64_t units = largest_array(&executor->plan) / round->schedule->reshape.layout.element_bytes;
    return library_has_it && units <= executor->transport->table->largest_collective;
}

bool is_uniform(const Round *round) {
    return round->schedule->group.size >= LARGE_GROUP &&
           has_equal_links(&round->schedule->reshape) && !round->executor->settings.direct;
}

bool is_sent_to(const Round *round, int member, bool collective) {
    return !reachable_array(round, member) || (collective && is_uniform(round));
}

Piece block_of(const Round *round, const Link *link, Range units) {
    Range span = link_span(&round->schedule->reshape, link, units);
    return (Piece){.peer = group_rank(round->schedule->group, link->member),
                   .offset = round->landing + span.start,
                   .bytes = span.count};
}

void list_blocks(const Round *round, Range units, bool collective) {
    const Schedule *schedule = round->schedule;
    Block *blocks = round->executor->blocks;
    Piece none = {.offset = round->landing};
    for (int member = 0; member < schedule->group.size; member++)
        blocks[member] = (Block){.out = none, .in = none};
    for (const Link *link = schedule->out; link < schedule->out + schedule->out_count; link++)
        if (is_sent_to(round, link->member, collective)) {
            blocks[link->member].out = block_of(round, link, units);
            blocks[link->member].out_part = link->full.stride;
        }
    for (const Link *link = schedule->in; link < schedule->in + schedule->in_count; link++)
        if (is_sent_to(round, link->member, collective)) {
            blocks[link->member].in = block_of(round, link, units);
            blocks[link->member].in_part = link->full.stride;
        }
}

void lay_out_send_array(const Round *round, int64_t buffer) {
    int64_t source = buffer_offset(round, buffer);
    for (int member = 0; member < round->schedule->group.size; member++) {
        round->executor->blocks[member].out_source = source;
        source += round->executor->blocks[member].out.bytes;
    }
    assert(source <= (round->departure->buffer_bytes ? buffer_offset(round, buffer + 1)
                                                     : round->executor->plan.signal_offset));
}

char *place_in_send_array(const Round *round, const Message *message) {
    const Block *block = &round->executor->blocks[message->link->member];
    int64_t offset = round->landing + message->offset;
    if (block->out.bytes)
        offset += block->out_source - block->out.offset;
    return round->executor->segment + offset;
}

bool next_block(void *state, Piece *piece) {
    Round *round = state;
    const Schedule *schedule = round->schedule;
    int64_t together = round->departure->planes ? round->departure->planes : schedule->most_units;
    for (Cursor *at = &round->arrivals; at->unit < schedule->most_units;
         at->unit += together, at->link = 0)
        while (at->link < schedule->in_count) {
            const Link *link = &schedule->in[at->link++];
            *piece = block_of(round, link, (Range){at->unit, together});
            if (piece->bytes && is_sent_to(round, link->member, false))
                return true;
        }
    return false;
}

bool no_arrivals(void *state, Piece *piece) {
    (void)state, (void)piece;
    return false;
}

AllToAll all_to_all_of(const Round *round) {
    const Executor *executor = round->executor;
    return (AllToAll){
        .group = round->schedule->group,
        .blocks = executor->blocks,
        .source_array = executor->plan.send_offset,
        .target_array = round->landing,
        .unit = round->schedule->reshape.layout.element_bytes,
        .uniform = is_uniform(round),
        .epoch = executor->epoch,
    };
}
