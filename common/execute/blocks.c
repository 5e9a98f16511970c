#include "execute/blocks.h"

#include "execute/neighbours.h"
#include "plan/blocks.h"

#include <assert.h>

bool blocks_serve(const DeliveryRequest *request, Error *error) {
    return !request->has_batch ||
           fail(error, FTB_BAD_OPTION,
                "`batch` does not apply to %s, which sends whole blocks; keep one",
                algorithms[request->algorithm].name);
}

/* Only then does a rank's own block go through the collective. */
static bool is_uniform(const Round *round) {
    return round->is_collective && round->schedule->group.size >= LARGE_GROUP &&
           !round->executor->settings.direct && has_equal_links(&round->schedule->reshape);
}

/* Exchange overlaps nothing, so even its blocks for a neighbour wait in the send array. */
static bool is_computed_in_place(const Round *round, const Block *block) {
    if (block->source == NO_SOURCE)
        return true;
    if (block->member == round->schedule->group.me)
        return !is_uniform(round);
    return segment_of(round, block->member) && traits_of(&round->schedule->reshape)->overlaps;
}

/* In a ring, a chunk takes the buffer that an earlier one has left. */
static void claim_buffers_up_to(Round *round, int64_t last) {
    Executor *executor = round->executor;
    for (; round->claimed <= last && has_ring(&round->schedule->reshape); round->claimed++) {
        if (round->claimed < round->buffers->count)
            continue;
        ftb_phase computing = enter_phase(executor, FTB_WAITING);
        for (int i = 0; i < (round->is_collective ? 1 : round->buffers->slots); i++)
            executor->transport->table->wait_source(executor->transport,
                                                    first_slot(round, round->claimed) + i);
        enter_phase(executor, computing);
    }
}

Placement place_in_block(Round *round, const Message *message) {
    const Schedule *schedule = round->schedule;
    int64_t chunk = message->unit / schedule->chunk_units;
    const Block *block = block_at(schedule, schedule->blocks_out, message->link->peer, chunk);
    if (is_computed_in_place(round, block)) {
        wait_until_ready(round, block->member);
        return (Placement){segment_of(round, block->member), round->landing + message->offset};
    }
    bool in_ring = has_ring(&schedule->reshape);
    int64_t within = block->source + message->offset - block->offset;
    assert(within + message->bytes <= round->buffers->bytes);
    if (in_ring && chunk >= round->sent + round->buffers->count)
        return (Placement){.segment = NULL};
    claim_buffers_up_to(round, chunk);
    wait_until_ready(round, block->leader);
    return (Placement){segment_of(round, block->leader),
                       buffer_offset(round, buffer_of(round, chunk)) + within, .cached = in_ring};
}

/* With `overlap` off, a rank computes on only when its rows are delivered, whoever sends them. */
static void send_chunks(Round *round, bool waits) {
    bool delivers = !round->executor->settings.overlap;
    while (round->sent < round->finished && neighbours_have_finished(round, waits || delivers)) {
        claim_buffers_up_to(round, round->sent);
        round->delivery->send_chunk(round, round->sent);
        round->sent++;
        if (delivers)
            wait_for_neighbours_to_send(round);
    }
}

static void finish_chunks(Round *round, int64_t chunks, bool waits) {
    if (chunks > round->finished) {
        round->finished = chunks;
        show_finished(round);
    }
    send_chunks(round, waits);
}

void send_finished_chunks(Round *round, int64_t units) {
    finish_chunks(round, units / round->schedule->chunk_units, false);
}

void send_remaining_chunks(Round *round) {
    finish_chunks(round, round->schedule->chunks, true);
}

void end_blocks(Round *round) {
    send_remaining_chunks(round);
    round_end(round);
}

void send_and_poll(Round *round) {
    if (round->sent < round->finished)
        send_chunks(round, false);
    poll_in_turn(round);
}

static Piece piece_of(const Round *round, const Block *block) {
    return (Piece){.peer = group_rank(round->schedule->group, block->member),
                   .offset = round->landing + block->offset,
                   .bytes = block->bytes};
}

/* Direct stores are mutual, so a member that this rank reaches sends it no messages. */
static bool next_block(void *state, Piece *piece) {
    Round *round = state;
    const Schedule *schedule = round->schedule;
    for (Cursor *at = &round->arrivals; !round->is_collective && at->unit < schedule->chunks;
         at->unit++, at->link = 0)
        while (at->link < schedule->blocks_in.peers) {
            const Block *block = block_at(schedule, schedule->blocks_in, at->link++, at->unit);
            *piece = piece_of(round, block);
            if (block->bytes && !segment_of(round, block->member))
                return true;
        }
    return false;
}

Arrivals arriving_blocks(Round *round) {
    return (Arrivals){.next = next_block, .state = round};
}

void write_chunk(Round *round, int64_t chunk, bool delivers) {
    Transport *transport = round->executor->transport;
    const Schedule *schedule = round->schedule;
    const char *buffer = round->executor->segment + buffer_offset(round, buffer_of(round, chunk));
    for (int peer = 0; peer < schedule->blocks_out.peers; peer++) {
        const Block *block = block_at(schedule, schedule->blocks_out, peer, chunk);
        if (!block->bytes || !is_sent(round, block))
            continue;
        wait_until_ready(round, block->member);
        if (delivers) {
            transport->table->deliver(transport, buffer + block->source, piece_of(round, block));
            continue;
        }
        int slot = first_slot(round, chunk) + (int)(round->writes++ % round->buffers->slots);
        transport->table->wait_source(transport, slot);
        transport->table->write(transport, slot, buffer + block->source, piece_of(round, block));
    }
}

/* The largest of the collectives' types that divides every offset and length. */
static int unit_of_blocks(const Round *round) {
    int bytes = round->schedule->reshape.layout.element_bytes;
    return (int)min64(bytes & -bytes, 2 * sizeof(double));
}

bool fits_collective(const Round *round) {
    const Plan *plan = &round->executor->plan;
    int64_t bytes = max64(plan->array_bytes, plan->signal_offset - plan->send_offset);
    return bytes / unit_of_blocks(round) <= round->executor->transport->table->largest_collective;
}

/* A peer's blocks follow each other at both ends. */
static Piece joined(const Round *round, const Block *first, int64_t count) {
    Piece piece = piece_of(round, first);
    piece.bytes = first[count - 1].offset + first[count - 1].bytes - first->offset;
    return piece;
}

AllToAll all_to_all_of(const Round *round, Range chunks) {
    const Executor *executor = round->executor;
    const Schedule *schedule = round->schedule;
    BlockPair *pairs = executor->pairs;
    bool uniform = is_uniform(round);
    Piece none = {.offset = round->landing};
    int64_t buffer = buffer_offset(round, buffer_of(round, chunks.start));
    for (int member = 0; member < schedule->group.size; member++)
        pairs[member] = (BlockPair){.out = none, .out_source = buffer, .in = none};
    for (int peer = 0; peer < schedule->blocks_out.peers; peer++) {
        const Block *block = block_at(schedule, schedule->blocks_out, peer, chunks.start);
        if (uniform || is_sent(round, block)) {
            pairs[block->member].out = joined(round, block, chunks.count);
            pairs[block->member].out_source += block->source;
        }
    }
    for (int peer = 0; peer < schedule->blocks_in.peers; peer++) {
        const Block *block = block_at(schedule, schedule->blocks_in, peer, chunks.start);
        if (uniform || !segment_of(round, block->member))
            pairs[block->member].in = joined(round, block, chunks.count);
    }
    return (AllToAll){.group = schedule->group,
                      .blocks = pairs,
                      .source_array = executor->plan.send_offset,
                      .target_array = round->landing,
                      .unit = unit_of_blocks(round),
                      .uniform = uniform,
                      .epoch = executor->epoch};
}
