/* Spreads computing over a rank's threads. */
#ifndef FTBENCH_THREADS_H
#define FTBENCH_THREADS_H

#include <stdbool.h>
#include <stdint.h>

bool threads_are_built(void);

/* Thread 0 is the caller, and the only one that may communicate. */
typedef void (*RangeWork)(void *state, int thread, int64_t first, int64_t count);

/* Covers items 0 to items - 1, `at_once` at a time. Only the caller's streamed stores are left
 * unfenced. */
void for_each_range(int threads, int64_t items, int64_t at_once, RangeWork work, void *state);

#endif
