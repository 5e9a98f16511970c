#include "ftbench_gasnet.h"

#include "api/create.h"
#include "endpoint.h"

ftb_status ftb_plan_gasnet(ftb_plan **plan, gex_TM_t team, const int64_t sizes[3],
                           ftb_options *options) {
    Error error = {0};
    return ftb_plan_over(endpoint_open(team, &error), &error, plan, sizes, options);
}

ftb_status plan_on_all_ranks(const Transport *job, ftb_plan **plan, const int64_t sizes[3],
                             ftb_options *options) {
    return ftb_plan_gasnet(plan, ((const Endpoint *)job)->team, sizes, options);
}
