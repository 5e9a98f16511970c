/* Spreads blocks of computing over a rank's threads. */
#ifndef FTBENCH_THREADS_H
#define FTBENCH_THREADS_H

#include <stdbool.h>
#include <stdint.h>

bool threads_are_built(void);

/* Thread 0 is the caller, and the only one that may communicate. */
typedef void (*BlockWork)(void *state, int thread, int64_t first, int64_t count);

/* Covers items 0 to items - 1 in blocks. Only the caller's streamed stores are left unfenced. */
void for_each_block(int threads, int64_t items, int64_t block, BlockWork work, void *state);

#endif
