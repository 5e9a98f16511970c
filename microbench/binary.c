#include "loops.h"

#include <string.h>

/* The block that has `index` ranks to travel ends up as the one from rank - index. */
static char *block_in_transit(const Loop *loop, int index) {
    return loop->segment + loop->target +
           (loop->rank + loop->size - index) % loop->size * loop->bytes;
}

void binary_begin(const Loop *loop) {
    for (int index = 0; index < loop->size; index++)
        memcpy(block_in_transit(loop, index),
               loop->segment + loop->source + (loop->rank + index) % loop->size * loop->bytes,
               (size_t)loop->bytes);
}

int64_t binary_pack(const Loop *loop, int distance) {
    int64_t packed = 0;
    for (int index = distance; index < loop->size;
         index = (index + 1) | distance, packed += loop->bytes)
        memcpy(loop->segment + loop->staging + packed, block_in_transit(loop, index),
               (size_t)loop->bytes);
    return packed;
}

void binary_unpack(const Loop *loop, int distance, int64_t inbox) {
    for (int index = distance; index < loop->size;
         index = (index + 1) | distance, inbox += loop->bytes)
        memcpy(block_in_transit(loop, index), loop->segment + inbox, (size_t)loop->bytes);
}

int64_t binary_inbox(const Loop *loop, int index) {
    return loop->staging + (index + 1) * (loop->size / 2) * loop->bytes;
}

int binary_steps(int ranks) {
    int steps = 0;
    while (1 << steps < ranks)
        steps++;
    return steps;
}
