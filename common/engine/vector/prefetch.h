/* Prefetches go between a butterfly's inputs, so that memory overlaps with arithmetic. They must be
 * spread that finely, since a processor drops those that come in a burst. And they must need almost
 * no arithmetic, since butterflies are bound by their count of instructions. */
#ifndef FTBENCH_PREFETCH_H
#define FTBENCH_PREFETCH_H

#include "base/padding.h"
#include "engine/vector/lanes.h"

enum { LINE = 64 };

/* Into L2. */
INLINE void prefetch(const char *start, int bytes) {
    UNROLLED for (int line = 0; line < bytes; line += LINE) __builtin_prefetch(start + line, 0, 2);
}

/* Walks over the pairs of lines that columns will read next. A butterfly fetches half as much as it
 * reads, so two stages fetch a tile. A third goes over the start again, for what was dropped. */
typedef struct {
    char *const *pairs;
    int64_t offset; /* from each of those */
} Prefetcher;

INLINE void fetch_with_input(const Prefetcher *ahead, int radix, int k) {
    int byte = k * (int)sizeof(Lanes);
    if (k < radix / 2 && byte % LINE_PAIR == 0)
        prefetch(ahead->pairs[byte / LINE_PAIR] + ahead->offset, LINE_PAIR);
}

INLINE void pass_butterfly(Prefetcher *ahead, int radix) {
    ahead->pairs += ceil_div(radix / 2 * (int64_t)sizeof(Lanes), LINE_PAIR);
}

#endif
