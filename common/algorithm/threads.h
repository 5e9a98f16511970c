/* Spreads blocks of computing over a rank's threads. */
#ifndef FTBENCH_THREADS_H
#define FTBENCH_THREADS_H

#include <stdint.h>

/* Thread 0 is the caller, and the only one that may communicate. */
typedef void (*BlockWork)(void *state, int thread, int64_t first, int64_t count);

/* Covers items 0 to items - 1 in blocks. Streamed stores are fenced on return. */
void for_each_block(int threads, int64_t items, int64_t block, BlockWork work, void *state);

#endif
