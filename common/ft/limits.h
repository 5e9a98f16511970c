/* The machine's limits, measured in the run's own memory with all ranks and threads busy, and the
 * passes' rates against them. */
#ifndef FTBENCH_LIMITS_H
#define FTBENCH_LIMITS_H

#include "algorithm/passes.h"
#include "ft/results.h"

/* Collective. Overwrites the field. */
double measure_copy_seconds(const Job *job, const Transformer *transformer);
double measure_job_flops(const Job *job, const Transformer *transformer);

/* Of all ranks together. A pass reads and writes one array, and an FFT counts 5 n log2 n flops. */
typedef struct {
    Phase phase;
    double bytes_per_second, flops;
    double memory_share, arithmetic_share;
} PassRate;

typedef struct {
    int count;
    PassRate passes[MOST_PASSES];
    double ceiling_seconds; /* if every pass were only a copy */
} Profile;

Profile profile_of(const Request *request, const Results *results);

#endif
