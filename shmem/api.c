#include "ftbench_shmem.h"

#include "api/create.h"
#include "open.h"

ftb_status ftb_plan_shmem(ftb_plan **plan, const int64_t sizes[3], ftb_options *options) {
    Error error = {0};
    return ftb_plan_over(symmetric_open(&error), &error, plan, sizes, options);
}

ftb_status plan_on_all_ranks(const Transport *job, ftb_plan **plan, const int64_t sizes[3],
                             ftb_options *options) {
    (void)job;
    return ftb_plan_shmem(plan, sizes, options);
}
