/* What this node has, read from Linux's /proc and /sys. Elsewhere nothing is known or refused. */
#ifndef FTBENCH_HOST_H
#define FTBENCH_HOST_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* The text that follows the line-opening `label` in a file. */
bool read_line_after(const char *path, const char *label, char *value, size_t capacity);

/* The number that follows the line-opening `label` in a file, or -1. */
int64_t read_number(const char *path, const char *label);

/* Visits the folders of this process's cgroup and its ancestors, in either cgroup version. */
typedef void (*CgroupVisitor)(void *state, const char *folder);
void for_each_cgroup(const char *controller, CgroupVisitor visit, void *state);

/* The bytes that a cgroup has left, or INT64_MAX. */
int64_t cgroup_memory_headroom(const char *folder);

/* How many of the node's ranks it holds: the processes in and below it that have this one's name,
 * or all ranks if it does not tell. */
int cgroup_ranks(const char *folder, int node_ranks);

/* The whole CPUs that the cgroup allows, or INT64_MAX. */
int64_t host_cpu_quota(void);

/* Equal on the ranks of one node. */
uint64_t host_hash(void);
void host_cpu_model(char *model, size_t capacity);
int64_t peak_rss_bytes(void);
int64_t huge_page_bytes(void);

#endif
