/* Partitioned: all blocks for a member are one message from the send array. Its parts are marked
 * ready as the chunks are finished. */
#include "execute/blocks.h"

/* Open MPI sends each part by itself. */
enum { MOST_PARTS = 4096 };

static bool serves(const DeliveryRequest *request, Error *error) {
    if (!blocks_serve(request, error) || !refuse_planes(request, error))
        return false;
    if (!request->overlap)
        return fail(error, FTB_BAD_OPTION,
                    "`algorithm` partitioned with `overlap` off would be exchange; keep one");
    return !request->transport || request->transport->try_channels ||
           fail(error, FTB_UNSUPPORTED,
                "`algorithm` partitioned needs the two-sided transport, built with an MPI that "
                "has MPI_Psend_init, such as Open MPI 5 or MPICH 4");
}

static int64_t common_divisor(int64_t a, int64_t b) {
    for (int64_t rest; b; a = b, b = rest)
        rest = a % b;
    return a;
}

/* MPI's parts are equal. If they divide every block, each block leaves as soon as it is finished.
 * Where that takes too many, a block's last part waits for the next block. */
static int64_t part_bytes(const Schedule *schedule, BlockTable table, int peer) {
    int64_t bytes = 0;
    int64_t part = 0;
    for (int64_t chunk = 0; chunk < schedule->chunks; chunk++) {
        bytes += block_at(schedule, table, peer, chunk)->bytes;
        part = common_divisor(part, bytes);
    }
    int64_t parts = max64(1, part ? bytes / part : 0);
    int64_t fewer = min64(parts, MOST_PARTS);
    while (parts % fewer)
        fewer--;
    return bytes / fewer;
}

static bool no_arrivals(void *state, Piece *piece) {
    (void)state, (void)piece;
    return false;
}

/* The messages are started before a neighbour may store into their sources. */
static void begin(Round *round) {
    Executor *executor = round->executor;
    const Schedule *schedule = round->schedule;
    round_prepare(round, (Arrivals){.next = no_arrivals});
    ftb_phase computing = enter_phase(executor, FTB_STARTING_MESSAGES);
    AllToAll exchange = all_to_all_of(round, (Range){0, schedule->chunks});
    exchange.key = round->key;
    for (int peer = 0; peer < schedule->blocks_out.peers; peer++)
        executor->pairs[block_at(schedule, schedule->blocks_out, peer, 0)->member].out_part =
            part_bytes(schedule, schedule->blocks_out, peer);
    for (int peer = 0; peer < schedule->blocks_in.peers; peer++)
        executor->pairs[block_at(schedule, schedule->blocks_in, peer, 0)->member].in_part =
            part_bytes(schedule, schedule->blocks_in, peer);
    executor->transport->table->open_channels(executor->transport, &exchange);
    enter_phase(executor, computing);
    round_announce(round);
}

static void send_chunk(Round *round, int64_t chunk) {
    Executor *executor = round->executor;
    const Schedule *schedule = round->schedule;
    ftb_phase computing = enter_phase(executor, FTB_STARTING_MESSAGES);
    for (int peer = 0; peer < schedule->blocks_out.peers; peer++) {
        const Block *block = block_at(schedule, schedule->blocks_out, peer, chunk);
        if (!block->bytes || !is_sent(round, block))
            continue;
        int64_t part = executor->pairs[block->member].out_part;
        int64_t before = block->offset - block[-chunk].offset;
        int64_t parts = (before + block->bytes) / part - before / part;
        if (parts)
            executor->transport->table->mark_ready(executor->transport, block->member,
                                                   before / part, parts);
    }
    enter_phase(executor, computing);
}

const Delivery partitioned_delivery = {.serves = serves,
                                       .begin = begin,
                                       .place = place_in_block,
                                       .end = end_blocks,
                                       .send_chunk = send_chunk,
                                       .units_done = send_finished_chunks,
                                       .poll = send_and_poll};
