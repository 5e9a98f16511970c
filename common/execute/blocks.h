/* The path that blocks take, in exchange, chunks and partitioned messages, with or without
 * aggregation. Rows are computed into their leader's send buffer. Once the leader and its
 * neighbours have finished a chunk, the delivery's `send_chunk` sends it. */
#ifndef FTBENCH_BLOCKS_H
#define FTBENCH_BLOCKS_H

#include "execute/delivery.h"

/* These five are a delivery's `serves`, `place`, `units_done`, `poll` and `end`. */
bool blocks_serve(const DeliveryRequest *request, Error *error);
Placement place_in_block(Round *round, const Message *message);
void send_finished_chunks(Round *round, int64_t units);
void send_and_poll(Round *round);
void end_blocks(Round *round);

/* When the rank has computed all. */
void send_remaining_chunks(Round *round);

/* What the round receives by writes; nothing if it is collective. */
Arrivals arriving_blocks(Round *round);

/* Whether this rank sends an outgoing block as a message. */
static inline bool is_sent(const Round *round, const Block *block) {
    return block->leader == round->schedule->group.me && !segment_of(round, block->member);
}

/* Sends each of a chunk's blocks by a write, or waits until it is delivered. */
void write_chunk(Round *round, int64_t chunk, bool delivers);

/* The send buffer that a chunk takes, and its first slot. */
static inline int64_t buffer_of(const Round *round, int64_t chunk) {
    return chunk % round->buffers->count;
}

static inline int first_slot(const Round *round, int64_t chunk) {
    return (int)(buffer_of(round, chunk) * round->buffers->slots);
}

/* Whether the library's collectives can count the elements of the plan's arrays. */
bool fits_collective(const Round *round);

/* Of consecutive chunks in one send buffer. It points to the executor's pairs, and fills them in.
 */
AllToAll all_to_all_of(const Round *round, Range chunks);

#endif
