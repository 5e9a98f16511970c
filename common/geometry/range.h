/* Block distribution of n items over parts. The first parts take the remainder, so part 0 is
 * never smaller than another, and the last may be empty. */
#ifndef FTBENCH_RANGE_H
#define FTBENCH_RANGE_H

#include "base/integers.h"

#include <stdbool.h>

typedef struct {
    int64_t start, count;
} Range;

static inline Range share_of(int64_t n, int parts, int part) {
    int64_t base = n / parts;
    int64_t remainder = n % parts;
    return (Range){part * base + min64(part, remainder), base + (part < remainder)};
}

static inline Range range_intersection(Range a, Range b) {
    int64_t start = max64(a.start, b.start);
    return (Range){start, max64(0, min64(a.start + a.count, b.start + b.count) - start)};
}

static inline bool range_contains(Range share, int64_t item) {
    return item >= share.start && item < share.start + share.count;
}

#endif
