/* A program with an OpenSHMEM life of its own. */
#include "wave.h"

#include <ftbench_shmem.h>
#include <shmem.h>

int main(void) {
    shmem_init();
    int me = shmem_my_pe();
    int size = shmem_n_pes();
    ftb_options *options = ftb_options_create(FTB_VERSION);
    int64_t bytes = bytes_needed(size, options);
    char *memory = shmem_malloc((size_t)bytes + 4096);
    int *inbox = shmem_malloc(sizeof *inbox);
    shmem_putmem_nbi(inbox, &me, sizeof me, (me + 1) % size);
    ftb_plan *plans[2] = {NULL, NULL};
    REFUSED(ftb_plan_shmem(&plans[0], too_large, options), FTB_NO_MEMORY, "shared heap");
    REQUIRE(ftb_plan_shmem(&plans[0], sizes, NULL) == FTB_OK);
    char *private_memory = malloc((size_t)bytes);
    ftb_options_set_memory(options, private_memory, bytes);
    REFUSED(ftb_plan_shmem(&plans[1], sizes, options), FTB_BAD_ARGUMENT, "symmetric heap");
    ftb_options_set_memory(options, memory + (me ? 0 : 4096), bytes); /* less is aligned away */
    REFUSED(ftb_plan_shmem(&plans[1], sizes, options), FTB_BAD_ARGUMENT, "one object");
    ftb_options_set_memory(options, memory, bytes);
    REQUIRE(ftb_plan_shmem(&plans[1], sizes, options) == FTB_OK);
    for (int i = 0; i < 4; i++)
        check_wave(plans[i % 2]);
    ftb_destroy(plans[0]);
    ftb_destroy(plans[1]);
    shmem_barrier_all();
    REQUIRE(*inbox == (me + size - 1) % size);
    free(private_memory);
    ftb_options_destroy(options);
    shmem_finalize();
    return me == 0 ? puts("done") < 0 : 0;
}
