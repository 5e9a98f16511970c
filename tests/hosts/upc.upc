/* A program with a UPC life of its own, which fills most of a heap of 64 MB. */
#include "wave.h"

#include <ftbench_upc.h>
#include <upc.h>
#include <upc_nb.h>

static shared int inboxes[THREADS];

int main(void) {
    int me = MYTHREAD;
    upc_handle_t handle = upc_memput_nb(&inboxes[(me + 1) % THREADS], &me, sizeof me);
    ftb_options *options = ftb_options_create(FTB_VERSION);
    ftb_plan *plans[2] = {NULL, NULL};
    const int64_t half_the_heap[3] = {256, 256, 32 * THREADS};
    REFUSED(ftb_plan_upc(&plans[0], too_large, options), FTB_NO_MEMORY, "shared heap");
    for (int i = 0; i < 3; i++) {
        REQUIRE(ftb_plan_upc(&plans[0], half_the_heap, options) == FTB_OK);
        REFUSED(ftb_plan_upc(&plans[1], half_the_heap, options), FTB_NO_MEMORY, "shared heap");
        ftb_destroy(plans[0]);
    }
    REQUIRE(ftb_plan_upc(&plans[0], sizes, NULL) == FTB_OK);
    shared char *blocks = upc_all_alloc(THREADS, 45 << 20);
    REFUSED(ftb_plan_upc(&plans[1], half_the_heap, options), FTB_NO_MEMORY, "shared heap");
    int64_t bytes = bytes_needed(THREADS, options);
    char *private_memory = malloc((size_t)bytes);
    ftb_options_set_memory(options, private_memory, bytes);
    REFUSED(ftb_plan_upc(&plans[1], sizes, options), FTB_BAD_ARGUMENT, "not shared memory");
    ftb_options_set_memory(options, (char *)&blocks[MYTHREAD] + 8 * me, bytes);
    REQUIRE(ftb_plan_upc(&plans[1], sizes, options) == FTB_OK);
    for (int i = 0; i < 4; i++)
        check_wave(plans[i % 2]);
    ftb_destroy(plans[0]);
    ftb_destroy(plans[1]);
    upc_all_free(blocks);
    ftb_options_set_memory(options, NULL, 0);
    REQUIRE(ftb_plan_upc(&plans[0], half_the_heap, options) == FTB_OK);
    ftb_destroy(plans[0]);
    upc_sync(handle);
    upc_barrier;
    REQUIRE(inboxes[me] == (me + THREADS - 1) % THREADS);
    if (me == 0)
        puts("done");
    return 0;
}
