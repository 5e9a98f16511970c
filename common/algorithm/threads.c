#include "algorithm/threads.h"

#include "engine/stores.h"
#include "plan/share.h"

void for_each_block(int threads, int64_t items, int64_t block, BlockWork work, void *state) {
    (void)threads;
    for (int64_t first = 0; first < items; first += block)
        work(state, 0, first, min64(block, items - first));
    fence_streams();
}
