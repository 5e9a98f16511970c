/* What a transport's own ftb_plan_* function calls. */
#ifndef FTBENCH_CREATE_H
#define FTBENCH_CREATE_H

#include "transport/all_ranks.h"

/* Collective. The plan takes over the transport, and releases it on failure too. If the transport
 * could not be opened, it is NULL and `error` says why. Not for users, though it is exported. */
ftb_status ftb_plan_over(Transport *transport, Error *error, ftb_plan **plan,
                         const int64_t sizes[3], ftb_options *options);

#endif
