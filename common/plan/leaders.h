/* The links and blocks of an aggregated reshape.
 *
 * The members of a group that share a node are neighbours. For each target on another node, one of
 * them in turn is the leader. All compute their rows for that target into the leader's send
 * array, and what they have in one chunk of units is one block. So links are cut
 * into chunks, and land as
 *
 *     [sender's node][chunk][sender][unit][row][x]
 */
#ifndef FTBENCH_LEADERS_H
#define FTBENCH_LEADERS_H

#include "plan/schedule.h"

/* Fills in the tables of a schedule that has counted its links. False if memory has run out. */
bool list_node_blocks(Schedule *schedule, Nodes nodes);

/* The most that they take, on any nodes of up to `fullest` ranks. `links` counts those out and in.
 */
int64_t node_table_bytes(const Reshape *reshape, int64_t links, int fullest);

#endif
