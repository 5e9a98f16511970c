/* What exchange, chunks and partitioned share: a block is all that some planes have for one member.
 */
#ifndef FTBENCH_BLOCKS_H
#define FTBENCH_BLOCKS_H

#include "execute/round.h"

/* Whether the library's own collective carries the round. Else each block is a write. */
bool goes_by_collective(const Round *round, bool library_has_it);

/* Whether that collective is a uniform one. Only then does a rank's own block go through it. */
bool is_uniform(const Round *round);

/* Whether this member's block is computed into a buffer of this rank's, to leave as a message. */
bool is_sent_to(const Round *round, int member, bool collective);

/* Where the block of `units` lands that travels by a link. */
Piece block_of(const Round *round, const Link *link, Range units);

/* Fills in the executor's blocks, all but their sources. Those of members that this rank does not
 * send to are empty. */
void list_blocks(const Round *round, Range units, bool collective);

/* Gives the executor's blocks their sources, in the members' order, each laid out as it will land.
 * They fill one buffer of the ring, or from buffer 0 on the send array. */
void lay_out_send_array(const Round *round, int64_t buffer);

/* A member whose block is empty has its rows computed into this rank's own landing array. */
char *place_in_send_array(const Round *round, const Message *message);

/* Each is an Arrivals' `next`, with the round as its state. */
bool next_block(void *state, Piece *piece);
bool no_arrivals(void *state, Piece *piece);

/* All but the blocks, which the caller puts in the executor's. */
AllToAll all_to_all_of(const Round *round);

#endif
