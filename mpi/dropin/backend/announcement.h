/* What rank 0 of a plan prints: a fault in the options, and with FTBENCH_VERBOSE who computes. */
#ifndef FTBENCH_DROPIN_ANNOUNCEMENT_H
#define FTBENCH_DROPIN_ANNOUNCEMENT_H

#include "../interface.h"
#include "base/error.h"

/* `outcome` has the cause if the plan is passed on, and else only a message on how it is served. */
void announce(const Request *request, const Error *outcome);

#endif
