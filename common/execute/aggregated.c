/* Aggregation: rows go straight into a neighbour's memory, which is their target's landing array or
 * their leader's send array; see plan/leaders.h. Each rank shows in its own segment how many
 * chunks it has finished, and a leader sends a chunk's loads once all its neighbours have. */
#include "execute/round.h"

#include <assert.h>
#include <sched.h>

static char *segment_of(const Round *round, int member) {
    return round->executor->reachable[group_rank(round->schedule->group, member)];
}

/* It counts from the round's number, as it may still be that of the round before. */
static uint32_t *progress_of(const Round *round, int member) {
    return (uint32_t *)(segment_of(round, member) + plan_progress(&round->executor->plan));
}

static uint32_t mark_of(const Round *round, int64_t chunks) {
    return (uint32_t)round->executor->round << 16 | (uint32_t)chunks;
}

static bool has_finished(const Round *round, int member, int64_t chunk) {
    uint32_t mark = __atomic_load_n(progress_of(round, member), __ATOMIC_ACQUIRE);
    return mark >> 16 == round->executor->round && mark > mark_of(round, chunk);
}

static Piece piece_of(const Round *round, const Load *load) {
    return (Piece){.peer = group_rank(round->schedule->group, load->member),
                   .offset = round->landing + load->offset,
                   .bytes = load->bytes};
}

static bool next_load(void *state, Piece *piece) {
    Round *round = state;
    const Schedule *schedule = round->schedule;
    for (Cursor *at = &round->arrivals; at->unit < schedule->chunks; at->unit++, at->link = 0)
        while (at->link * schedule->chunks < schedule->load_in_count) {
            *piece = piece_of(round, &schedule->loads_in[at->link++ * schedule->chunks + at->unit]);
            if (piece->bytes)
                return true;
        }
    return false;
}

static void begin(Round *round) {
    round_begin(round, (Arrivals){.next = next_load, .state = round});
}

static Placement place(Round *round, const Message *message) {
    const Link *link = message->link;
    if (link->leader == NO_LEADER) {
        wait_until_ready(round, link->member);
        return (Placement){.address = reachable_array(round, link->member) + message->offset};
    }
    const Plan *plan = &round->executor->plan;
    int64_t offset = plan->send_offset + link->staged + message->offset - link->full.offset;
    assert(offset + message->bytes <= plan->signal_offset);
    wait_until_ready(round, link->leader);
    return (Placement){.address = segment_of(round, link->leader) + offset};
}

static void send_chunk(Round *round, int64_t chunk) {
    Executor *executor = round->executor;
    Transport *transport = executor->transport;
    const Schedule *schedule = round->schedule;
    ftb_phase before = enter_phase(executor, FTB_STARTING_MESSAGES);
    if (transport->table->order)
        transport->table->order(transport);
    for (int64_t i = chunk; i < schedule->load_out_count; i += schedule->chunks) {
        const Load *load = &schedule->loads_out[i];
        if (!load->bytes)
            continue;
        int slot = (int)(round->placed++ % round->departure->slots);
        wait_until_ready(round, load->member);
        transport->table->wait_source(transport, slot);
        transport->table->write(transport, slot,
                                executor->segment + executor->plan.send_offset + load->source,
                                piece_of(round, load));
    }
    enter_phase(executor, before);
}

/* Returns whether all are sent. */
static bool send_what_is_ready(Round *round) {
    const Schedule *schedule = round->schedule;
    for (; schedule->load_out_count && round->sent < schedule->chunks; round->ready = 0) {
        for (; round->ready < schedule->neighbour_count; round->ready++)
            if (!has_finished(round, schedule->neighbours[round->ready], round->sent))
                return false;
        send_chunk(round, round->sent++);
    }
    return true;
}

static void show_progress(Round *round, int64_t chunks) {
    __atomic_store_n(progress_of(round, round->schedule->group.me), mark_of(round, chunks),
                     __ATOMIC_RELEASE);
}

static void step(Round *round) {
    send_what_is_ready(round);
    poll_in_turn(round);
}

static void planes_done(Round *round, int64_t planes) {
    show_progress(round, planes / round->schedule->chunk_units);
    send_what_is_ready(round);
}

static void end(Round *round) {
    Transport *transport = round->executor->transport;
    show_progress(round, round->schedule->chunks);
    enter_phase(round->executor, FTB_WAITING);
    while (!send_what_is_ready(round) && !transport->failed) {
        transport->table->progress(transport);
        sched_yield();
    }
    round_end(round);
}

const Delivery aggregated_delivery = {
    .begin = begin, .place = place, .step = step, .planes_done = planes_done, .end = end};
