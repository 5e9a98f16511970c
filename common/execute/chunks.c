/* Chunks: the blocks of a few units leave as one non-blocking all-to-all, or as a write each.
 *
 * Every member starts as many all-to-alls as the one with the most units, even if some are empty.
 * A group with no units starts one too, as all ranks make their groups' communicators together. */
#include "execute/blocks.h"

static void begin(Round *round) {
    const Executor *executor = round->executor;
    round->is_collective = round->buffers->first_key != NO_COLLECTIVES &&
                           executor->transport->table->start_all_to_all && fits_collective(round);
    Arrivals arrivals = arriving_blocks(round);
    arrivals.delivered = !executor->settings.overlap;
    round_begin(round, arrivals);
}

static void start_collective(Round *round, int64_t chunk) {
    Transport *transport = round->executor->transport;
    AllToAll exchange = all_to_all_of(round, (Range){chunk, 1});
    exchange.key = (int)(round->buffers->first_key +
                         (1 + round->executor->plan.settings.pipeline) * chunk + round->spare);
    transport->table->start_all_to_all(transport, first_slot(round, chunk), &exchange);
    if (!round->executor->settings.overlap)
        transport->table->wait_source(transport, first_slot(round, chunk));
}

static void send_chunk(Round *round, int64_t chunk) {
    Executor *executor = round->executor;
    bool overlap = executor->settings.overlap;
    ftb_phase computing = enter_phase(executor, overlap ? FTB_STARTING_MESSAGES : FTB_WAITING);
    if (round->is_collective)
        start_collective(round, chunk);
    else
        write_chunk(round, chunk, !overlap);
    enter_phase(executor, computing);
}

const Delivery chunks_delivery = {.serves = blocks_serve,
                                  .begin = begin,
                                  .place = place_in_block,
                                  .end = end_blocks,
                                  .send_chunk = send_chunk,
                                  .units_done = send_finished_chunks,
                                  .poll = send_and_poll};
