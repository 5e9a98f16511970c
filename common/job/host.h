/* What this node has, read from Linux's /proc and /sys. Elsewhere nothing is known or refused. */
#ifndef FTBENCH_HOST_H
#define FTBENCH_HOST_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* The number that follows the line-opening `label` in a file, or -1. */
int64_t read_number(const char *path, const char *label);

/* Refuses a run that the node's memory or its cgroup limit cannot hold. */
bool check_memory(int64_t bytes_per_rank, int node_ranks, Error *error);

/* One-sided libraries keep the segments of ranks that share a node in /dev/shm. Refuses what
 * it cannot hold, since touching that would be a bus error. */
bool check_shared_memory(int64_t bytes_per_rank, int node_ranks, Error *error);

/* The whole CPUs that the cgroup allows, or INT64_MAX. */
int64_t host_cpu_quota(void);
void host_cpu_model(char *model, size_t capacity);
int64_t peak_rss_bytes(void);
int64_t huge_page_bytes(void);

#endif
