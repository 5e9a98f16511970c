/* Segments that the ranks of a node map from each other, for the two-sided transport.
 *
 * They are Linux's anonymous files, and not MPI's shared windows. So they need no one-sided
 * component and no room in /dev/shm, a killed job leaves nothing, and freeing them waits for no
 * one.
 */
#ifndef FTBENCH_NODE_MEMORY_H
#define FTBENCH_NODE_MEMORY_H

#include "ranks.h"

/* Collective. Puts the segments of this rank's node into `segments`, by rank. If any of those ranks
 * cannot map them all, or it is alone, the node's entries stay NULL. */
void map_node_segments(Ranks *ranks, const SegmentRequest *request, char **segments);

#endif
