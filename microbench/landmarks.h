/* The sizes that sum up a curve. Pure. Results come in rising size. */
#ifndef FTBENCH_LANDMARKS_H
#define FTBENCH_LANDMARKS_H

#include "bench.h"

/* The smallest size at which an operation's median reaches half of its best. */
int64_t half_peak_bytes(const Result *results, int count, const char *operation);

/* The size from which on pairwise beats the binary exchange, or 0 if they do not cross. */
int64_t crossover_bytes(const Result *results, int count);

#endif
