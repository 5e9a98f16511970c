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

/* The bytes that the cgroup has left, or INT64_MAX. */
int64_t host_memory_headroom(void);

/* The whole CPUs that the cgroup allows, or INT64_MAX. */
int64_t host_cpu_quota(void);

/* Equal on the ranks of one node. */
uint64_t host_hash(void);
void host_cpu_model(char *model, size_t capacity);
int64_t peak_rss_bytes(void);
int64_t huge_page_bytes(void);

#endif
