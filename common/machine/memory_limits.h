/* Refuses a run that a limit of the node or the process cannot hold, and names that limit. */
#ifndef FTBENCH_MEMORY_LIMITS_H
#define FTBENCH_MEMORY_LIMITS_H

#include "base/error.h"

#include <stdint.h>

/* The node's memory, and each cgroup's limit against the ranks that are in it.
 * A rank already has `held_per_rank` of what it needs. */
bool check_memory_beside(int64_t bytes_per_rank, int64_t held_per_rank, int node_ranks,
                         Error *error);

/* The same, for arrays that may come from a heap. One that was pinned at start-up is no longer
 * free, so the process's largest mapping counts as held. If that may be a caller's array instead,
 * check again when the segment is known. */
bool check_memory(int64_t bytes_per_rank, int node_ranks, Error *error);

/* What a node's ranks can still take together, within their cgroups' limits. Negative if unknown.
 */
int64_t available_memory(int node_ranks);

/* How much of a range needs no more memory when it is touched. */
int64_t resident_bytes_of(char *memory, int64_t bytes);

/* ulimit -v. One-sided libraries map the segments of all of a node's ranks into each. */
bool check_address_space(int64_t bytes_per_rank, int mapped_ranks, Error *error);

/* /dev/shm, for a library that has failed to allocate segments that it would keep there. */
bool check_shared_memory(int64_t bytes_per_rank, int node_ranks, Error *error);

/* /dev/shm, if that is where `segment` lies. Touching more than it holds is a bus error. */
bool check_segment_backing(char *segment, int64_t bytes, int node_ranks, Error *error);

#endif
