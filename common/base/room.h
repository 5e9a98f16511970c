/* Refuses a run that a limit of the node or the process cannot hold, and names that limit. */
#ifndef FTBENCH_ROOM_H
#define FTBENCH_ROOM_H

#include "base/error.h"

#include <stdint.h>

/* The node's memory and the cgroup's limit. */
bool check_memory(int64_t bytes_per_rank, int node_ranks, Error *error);

/* ulimit -v. One-sided libraries map the segments of all of a node's ranks into each. */
bool check_address_space(int64_t bytes_per_rank, int mapped_ranks, Error *error);

/* /dev/shm, for a library that has failed to allocate segments that it would keep there. */
bool check_shared_memory(int64_t bytes_per_rank, int node_ranks, Error *error);

/* /dev/shm, if that is where `segment` lies. Touching more than it holds is a bus error. */
bool check_segment_backing(const char *segment, int64_t bytes, int node_ranks, Error *error);

#endif
