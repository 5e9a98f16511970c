/* Exchange: all units are one chunk, which leaves after the pass, as one all-to-all. */
#include "execute/blocks.h"
#include "machine/stores.h"

static bool serves(const DeliveryRequest *request, Error *error) {
    if (request->needs_overlap)
        return fail(error, FTB_BAD_OPTION,
                    "%s does not go with `algorithm` exchange, which sends nothing while it "
                    "computes; keep one",
                    request->needs_overlap);
    return blocks_serve(request, error) && refuse_planes(request, error);
}

/* A blocking collective is a whole round, but for the stores that go past it. */
static bool needs_round(const Round *round) {
    return !round->is_collective || signals_by_stores(round->executor);
}

/* Few pairs of ranks exchange anything where leaders send, which suits writes better. */
static void begin(Round *round) {
    round->is_collective = !round->schedule->reshape.layout.aggregated &&
                           round->executor->transport->table->all_to_all && fits_collective(round);
    if (needs_round(round))
        round_begin(round, arriving_blocks(round));
}

static void copy_to_neighbours(Round *round) {
    const Schedule *schedule = round->schedule;
    const char *array = round->executor->segment + buffer_offset(round, 0);
    for (int peer = 0; peer < schedule->blocks_out.peers; peer++) {
        const Block *block = block_at(schedule, schedule->blocks_out, peer, 0);
        char *segment = segment_of(round, block->member);
        if (!segment || block->source == NO_SOURCE || block->member == schedule->group.me)
            continue;
        wait_until_ready(round, block->member);
        copy_bytes(segment + round->landing + block->offset, array + block->source, block->bytes,
                   true);
    }
    fence_streams();
}

/* Bulk writes are the best all-to-all that one-sided libraries have. */
static void send_chunk(Round *round, int64_t chunk) {
    Executor *executor = round->executor;
    enter_phase(executor, FTB_STARTING_MESSAGES);
    copy_to_neighbours(round);
    enter_phase(executor, FTB_WAITING);
    if (round->is_collective) {
        AllToAll exchange = all_to_all_of(round, (Range){chunk, 1});
        executor->transport->table->all_to_all(executor->transport, &exchange);
    } else {
        write_chunk(round, chunk, false);
    }
}

static void end(Round *round) {
    send_remaining_chunks(round);
    if (needs_round(round))
        round_end(round);
}

const Delivery exchange_delivery = {.serves = serves,
                                    .begin = begin,
                                    .place = place_in_block,
                                    .end = end,
                                    .send_chunk = send_chunk};
