/* How fast a rank copies and computes just now, to set beside other launches of the same kind. */
#ifndef FTBENCH_RATES_H
#define FTBENCH_RATES_H

#include "runtime/job.h"

typedef struct {
    double copy;       /* bytes a second */
    double arithmetic; /* operations a second */
} Rates;

/* Collective. The slowest rank's, from a few milliseconds of work on all ranks at once. */
Rates probe_rates(const Job *job);

#endif
