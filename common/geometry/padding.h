#ifndef FTBENCH_PADDING_H
#define FTBENCH_PADDING_H

#include "base/integers.h"

/* Rows an odd number of these apart spread a column over all the cache's sets. */
enum { LINE_PAIR = 128, SHORTEST_PADDED_ROW = 1024 };

/* Shorter ones only start on a cache line, which costs them up to a seventh more. */
enum { SHORTEST_ALIGNED_ROW = 384 };

static inline int64_t padded_row_bytes(int64_t bytes) {
    if (bytes < SHORTEST_PADDED_ROW)
        return bytes < SHORTEST_ALIGNED_ROW ? bytes : round_up(bytes, CACHE_LINE);
    return (ceil_div(bytes, LINE_PAIR) | 1) * LINE_PAIR;
}

#endif
