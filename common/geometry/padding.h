#ifndef FTBENCH_PADDING_H
#define FTBENCH_PADDING_H

#include "base/integers.h"

/* Rows an odd number of these apart spread a column over all the cache's sets. */
enum { LINE_PAIR = 128, SHORTEST_PADDED_ROW = 1024 };

static inline int64_t padded_row_bytes(int64_t bytes) {
    return bytes < SHORTEST_PADDED_ROW ? bytes : (ceil_div(bytes, LINE_PAIR) | 1) * LINE_PAIR;
}

#endif
