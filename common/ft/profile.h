/* The passes' rates, against the limits that the machine sets them. */
#ifndef FTBENCH_PROFILE_H
#define FTBENCH_PROFILE_H

#include "ft/results.h"

/* Of all ranks together. A pass reads and writes one array, and an FFT counts 5 n log2 n flops. */
typedef struct {
    Phase phase;
    double bytes_per_second, flops;
    double memory_share, arithmetic_share;
} PassRate;

typedef struct {
    int count;
    PassRate passes[FTB_LAST_PASS + 1];
    double ceiling_seconds; /* if every pass were only a copy */
} Profile;

Profile profile_of(const Request *request, const Results *results);

#endif
