/* Allocation, and the page policy that every transport's memory gets. */
#ifndef FTBENCH_MEMORY_H
#define FTBENCH_MEMORY_H

#include "base/error.h"

#include <stdint.h>

/* Zeroed and cache-line aligned. For tables and buffers: ends the process if memory runs out. */
__attribute__((returns_nonnull)) void *allocate(int64_t count, int64_t size);

/* A private, untouched segment, or NULL with `error` set. */
char *allocate_segment(int64_t bytes, Error *error);

/* Touches every page, on huge pages where the system has them, and leaves every number a NaN. */
void prepare_pages(char *memory, int64_t bytes);

void fill_with_nan(char *memory, int64_t bytes);

/* The first address from `memory` on that is a multiple of `alignment`. */
char *align_up(void *memory, int64_t alignment);

#endif
