/* What a node's slowest rank reaches while all ranks are busy. */
#ifndef FTBENCH_NODE_RATES_H
#define FTBENCH_NODE_RATES_H

#include "base/integers.h"
#include "runtime/job.h"

enum { NODE_COPY_BYTES = 32 * MIB }; /* each rank takes twice that */

typedef struct {
    double memory;     /* MB/s */
    double fft;        /* Mflop/s, in the cache */
    double lost_share; /* of its time, to other programs and other virtual machines */
} NodeRates;

/* Collective. Of this rank's node. */
NodeRates measure_node_rates(const Job *job);

#endif
