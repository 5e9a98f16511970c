#include "runtime/rates.h"

#include "base/integers.h"
#include "machine/clock.h"
#include "machine/stores.h"
#include "runtime/allocate.h"

#include <math.h>
#include <stdlib.h>

enum { COPIED_BYTES = 4 * MIB, CHAINS = 8, STEPS = 100000, TRIALS = 3 };

static double time_arithmetic(void) {
    static volatile double kept = 0.5; /* or the compiler would do the work, or drop it */
    double factor = kept;
    double values[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        values[i] = i;
    double start = clock_seconds();
    for (int step = 0; step < STEPS; step++)
        for (int i = 0; i < CHAINS; i++)
            values[i] = values[i] * factor + 1;
    for (int i = 0; i < CHAINS; i++)
        kept = values[i];
    kept = factor;
    return clock_seconds() - start;
}

Rates probe_rates(const Job *job) {
    char *buffer = allocate(2, COPIED_BYTES);
    double copying = INFINITY;
    double computing = INFINITY;
    job_barrier(job);
    for (int trial = 0; trial < TRIALS; trial++) {
        double start = clock_seconds();
        copy_bytes(buffer + COPIED_BYTES, buffer, COPIED_BYTES, true);
        fence_streams();
        copying = fmin(copying, clock_seconds() - start);
        computing = fmin(computing, time_arithmetic());
    }
    free(buffer);
    return (Rates){.copy = COPIED_BYTES / job_spread(job, copying).max,
                   .arithmetic = 2.0 * CHAINS * STEPS / job_spread(job, computing).max};
}
