/* Cuts a reshape into chunks, and lists the blocks of a rank that sends for itself. Those wait in a
 * send buffer in the members' order, as a uniform all-to-all wants them. */
#ifndef FTBENCH_PLAN_BLOCKS_H
#define FTBENCH_PLAN_BLOCKS_H

#include "plan/schedule.h"

/* A rank computes its own block straight into place. In a large group that saves little, and room
 * for the block in the send buffer lets the library use its best-tuned, uniform collective. */
enum { LARGE_GROUP = 8 };

/* The units in a chunk that make large messages, if a target gets so many bytes in all. */
int64_t efficient_chunk_units(int64_t units, int64_t bytes);

/* Of any rank, on any nodes of up to `fullest` ranks. 0 if messages are no blocks. */
int64_t most_chunks(const Reshape *reshape, int fullest);

/* Sets a schedule's chunks, alike on all members, and allocates its tables of blocks. False if
 * memory has run out. */
bool allocate_blocks(Schedule *schedule, int nodes, int peers_out, int peers_in);

/* Adds what a chunk has in a link to the end of a block. Returns that part of the link. */
Link add_to_block(const Schedule *schedule, Block *block, const Link *link, int64_t chunk);

/* From the schedule's links. False if memory has run out. */
bool list_own_blocks(Schedule *schedule);

/* The most that those blocks take of one send buffer. */
int64_t own_buffer_bytes(const Reshape *reshape, int rank);

#endif
