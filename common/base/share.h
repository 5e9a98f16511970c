/* Block distribution of n items over parts. The first parts take the remainder, so part 0 is
 * never smaller than another, and the last may be empty. */
#ifndef FTBENCH_SHARE_H
#define FTBENCH_SHARE_H

#include "base/integers.h"

#include <stdbool.h>

typedef struct {
    int64_t start, count;
} Share;

static inline Share share_of(int64_t n, int parts, int part) {
    int64_t base = n / parts;
    int64_t remainder = n % parts;
    return (Share){part * base + min64(part, remainder), base + (part < remainder)};
}

static inline int share_owner(int64_t n, int parts, int64_t item) {
    int64_t base = n / parts;
    int64_t remainder = n % parts;
    bool in_larger_part = base == 0 || item < remainder * (base + 1);
    return (int)(in_larger_part ? item / (base + 1) : (item - remainder) / base);
}

static inline bool share_holds(Share share, int64_t item) {
    return item >= share.start && item < share.start + share.count;
}

#endif
