#ifndef FTBENCH_ALLOCATE_H
#define FTBENCH_ALLOCATE_H

#include "base/memory.h"

/* Zeroed and cache-line aligned. For tables and buffers: ends the process if memory runs out. */
__attribute__((returns_nonnull)) void *allocate(int64_t count, int64_t size);

#endif
