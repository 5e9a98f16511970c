#ifndef FTBENCH_ALL_RANKS_H
#define FTBENCH_ALL_RANKS_H

#include "transport/transport.h"

/* The programs' way to a plan: the transport's public call, on the ranks of `job`. It lies beside
 * that call, and not with the runtime, so that the microbenchmarks link no FFTs. */
ftb_status plan_on_all_ranks(const Transport *job, ftb_plan **plan, const int64_t sizes[3],
                             ftb_options *options);

#endif
