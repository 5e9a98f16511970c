/* Partitioned: each member's block is one message from the send array, as in exchange. Its parts
 * are the planes, and each is marked ready as soon as it is computed. */
#include "execute/blocks.h"

static void begin(Round *round) {
    Executor *executor = round->executor;
    list_blocks(round, (Range){0, round->schedule->most_units}, false);
    lay_out_send_array(round, 0);
    round_begin(round, (Arrivals){.next = no_arrivals});
    AllToAll exchange = all_to_all_of(round);
    exchange.key = round->key;
    ftb_phase computing = enter_phase(executor, FTB_STARTING_MESSAGES);
    executor->transport->table->open_channels(executor->transport, &exchange);
    enter_phase(executor, computing);
}

static Placement place(Round *round, const Message *message) {
    int member = message->link->member;
    if (is_sent_to(round, member, false))
        return (Placement){.address = place_in_send_array(round, message)};
    wait_until_ready(round, member);
    return (Placement){.address = reachable_array(round, member) + message->offset};
}

static void planes_done(Round *round, int64_t planes) {
    Executor *executor = round->executor;
    const Schedule *schedule = round->schedule;
    ftb_phase computing = enter_phase(executor, FTB_STARTING_MESSAGES);
    for (const Link *link = schedule->out; link < schedule->out + schedule->out_count; link++) {
        const Block *block = &executor->blocks[link->member];
        Piece fresh = block_of(round, link, (Range){round->sent, planes - round->sent});
        if (block->out.bytes && fresh.bytes)
            executor->transport->table->mark_ready(executor->transport, link->member,
                                                   (fresh.offset - block->out.offset) /
                                                       block->out_part,
                                                   fresh.bytes / block->out_part);
    }
    round->sent = planes;
    enter_phase(executor, computing);
}

const Delivery partitioned_delivery = {.begin = begin,
                                       .place = place,
                                       .step = poll_in_turn,
                                       .planes_done = planes_done,
                                       .end = round_end};
