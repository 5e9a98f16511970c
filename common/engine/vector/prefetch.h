/* Prefetches go between a butterfly's inputs, so that memory overlaps with arithmetic. They must be
 * spread that finely, since a processor drops those that come in a burst. And they must need almost
 * no arithmetic, since butterflies are bound by their count of instructions. */
#ifndef FTBENCH_PREFETCH_H
#define FTBENCH_PREFETCH_H

#include "engine/vector/lanes.h"
#include "geometry/padding.h"

/* Into L2. */
INLINE void prefetch(const char *start, int bytes) {
    UNROLLED for (int line = 0; line < bytes; line += CACHE_LINE)
        __builtin_prefetch(start + line, 0, 2);
}

/* Walks over the pairs of lines that columns will read next. A butterfly fetches half as much as it
 * reads, so two stages fetch a tile. A third goes over the start again, for what was dropped. */
typedef struct {
    char *const *pairs;
    int64_t offset; /* from each of those */
} Prefetcher;

/* In how many of a butterfly's inputs it fetches one pair. */
enum { INPUTS_PER_PAIR = 2 * LINE_PAIR / sizeof(Lanes) };

/* A table of pairs must be so many times as long as a transform, since all three round up. */
enum { MOST_OVERSHOOT = 3 };

INLINE void fetch_with_input(const Prefetcher *ahead, int k) {
    if (k % INPUTS_PER_PAIR == 0)
        prefetch(ahead->pairs[k / INPUTS_PER_PAIR] + ahead->offset, LINE_PAIR);
}

INLINE void pass_butterfly(Prefetcher *ahead, int radix) {
    ahead->pairs += (radix + INPUTS_PER_PAIR - 1) / INPUTS_PER_PAIR;
}

#endif
