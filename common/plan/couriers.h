/* The schedule of an aggregated reshape.
 *
 * The members of a group that share a node are neighbours. For each target on another node, one of
 * them in turn is the courier. All compute their rows for that target into the courier's send
 * array, and what they have in one chunk of units leaves as one message, a load. So links are cut
 * into chunks, and land as
 *
 *     [sender's node][chunk][sender][unit][row][x]
 */
#ifndef FTBENCH_COURIERS_H
#define FTBENCH_COURIERS_H

#include "plan/schedule.h"

enum { MOST_LOAD_CHUNKS = 8 };

/* Fills in the links and loads of a schedule that has the rest. False if memory has run out. */
bool list_loads(Schedule *schedule, Nodes nodes);

#endif
