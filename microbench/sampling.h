/* Timing: warm-up, a repeat count that all ranks agree on, and the summary of the samples. */
#ifndef FTBENCH_SAMPLING_H
#define FTBENCH_SAMPLING_H

#include "bench.h"

enum { FEWEST_SAMPLES = 11, MOST_SAMPLES = 2000 };
/* Of a loop that starts with a handshake, or whose samples the ranks meet between. */
#define LONG_SAMPLE 500e-6

typedef struct {
    int64_t repeats;
    int count;
    double values[MOST_SAMPLES];
} Samples;

double timer_cost(const Job *job);

/* The rest are collective. */

/* Seconds for `repeats`, on the slowest initiator, after a barrier. */
double time_once(const Bench *bench, const Loop *loop, LoopFunction run, int64_t repeats);

/* Warms up, and returns the seconds of a sample that takes at least `shortest`. */
double choose_repeats(const Bench *bench, const Loop *loop, LoopFunction run, double shortest,
                      int64_t *repeats);

/* How many samples of `seconds` each fit the time for one result. */
int choose_sample_count(const Bench *bench, double seconds);

/* Seconds per repeat. With `several` initiators, the ranks meet after each sample and the slowest
 * counts. */
void take_samples(const Bench *bench, const Loop *loop, LoopFunction run, double shortest,
                  bool several, Samples *samples);

/* Multiplies by `factor`; or, for a rate, divides `factor` by each. */
void scale_samples(Samples *samples, double factor, bool rate);

Result summarise(const char *operation, const char *unit, bool more_is_better, const Loop *loop,
                 const Samples *samples);

#endif
