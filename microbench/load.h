/* Whole nodes that exchange messages in pairs, as they do in an FFT. */
#ifndef FTBENCH_LOAD_H
#define FTBENCH_LOAD_H

#include "bench.h"

/* Collective. How many of each node's ranks send, which is as many as the emptiest node has. */
int streams_of_a_node(const Job *job);

/* A flood both ways between this rank's node and `partner`, which is -1 for a node that sits out.
 * The node's streams share the depth. */
Loop load_loop(Bench *bench, int partner, int streams, int64_t bytes);

#endif
