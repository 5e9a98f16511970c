/* The schedule of an aggregated reshape.
 *
 * The members of a group that share a node are neighbours. For each target on another node, one of
 * them in turn is the leader. All compute their rows for that target into the leader's send
 * array, and what they have in one chunk of units leaves as one message, a load. So links are cut
 * into chunks, and land as
 *
 *     [sender's node][chunk][sender][unit][row][x]
 */
#ifndef FTBENCH_LEADERS_H
#define FTBENCH_LEADERS_H

#include "plan/schedule.h"

/* Into how many chunks so many bytes for one target are cut. */
int64_t chunks_of_load(const Reshape *reshape, int64_t bytes);

/* These two hold on any nodes of up to `fullest` ranks. `links` counts those out and in. */
int64_t most_load_chunks(const Reshape *reshape, int fullest);
int64_t leader_table_bytes(const Reshape *reshape, int64_t links, int fullest);

/* Fills in the links and loads of a schedule that has the rest. False if memory has run out. */
bool list_loads(Schedule *schedule, Nodes nodes);

#endif
