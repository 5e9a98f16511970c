#include "sampling.h"

#include "machine/clock.h"

#include <math.h>

/* Aims at 2% for the timer. If a disturbed calibration leaves it over 5%, the samples are retaken.
 */
enum { TIMER_READINGS_PER_SAMPLE = 50 };

double timer_cost(const Job *job) {
    enum { READINGS = 1000, TRIALS = 9 };
    double trials[TRIALS];
    for (int trial = 0; trial < TRIALS; trial++) {
        double start = clock_seconds();
        for (int i = 1; i < READINGS; i++)
            (void)clock_seconds();
        trials[trial] = (clock_seconds() - start) / READINGS;
    }
    return job_spread(job, median(trials, TRIALS)).max;
}

static double time_here(const Loop *loop, LoopFunction run, int64_t repeats) {
    if (!loop->initiates && !loop->is_target)
        return 0;
    double start = clock_seconds();
    run(loop, repeats);
    return loop->initiates ? clock_seconds() - start : 0;
}

double time_once(const Bench *bench, const Loop *loop, LoopFunction run, int64_t repeats) {
    job_barrier(bench->job);
    return job_spread(bench->job, time_here(loop, run, repeats)).max;
}

/* Times a run long enough to drown the barrier's skew, then scales down to the shortest sample. */
double choose_repeats(const Bench *bench, const Loop *loop, LoopFunction run, double shortest,
                      int64_t *repeats) {
    time_once(bench, loop, run, 1);
    int64_t trial = 1;
    double seconds = 0;
    while ((seconds = time_once(bench, loop, run, trial)) < 2 * LONG_SAMPLE)
        trial *= seconds < LONG_SAMPLE / 8 ? 8 : 2;
    double each = fmin(seconds, time_once(bench, loop, run, trial)) / (double)trial;
    *repeats =
        (int64_t)ceil(fmax(shortest, TIMER_READINGS_PER_SAMPLE * bench->timer_seconds) / each);
    return each * (double)*repeats;
}

int choose_sample_count(const Bench *bench, double seconds) {
    return (int)fmin(
        MOST_SAMPLES,
        fmax(FEWEST_SAMPLES, 1e-3 * (double)bench->request->given.milliseconds / seconds));
}

static void sample_all(const Bench *bench, const Loop *loop, LoopFunction run, bool several,
                       Samples *samples) {
    job_barrier(bench->job);
    for (int i = 0; i < samples->count; i++) {
        double seconds = time_here(loop, run, samples->repeats);
        samples->values[i] = several ? job_spread(bench->job, seconds).max : seconds;
    }
    if (!several)
        job_sum(bench->job, samples->values, samples->count); /* the others hold zeros */
}

void take_samples(const Bench *bench, const Loop *loop, LoopFunction run, double shortest,
                  bool several, Samples *samples) {
    samples->count =
        choose_sample_count(bench, choose_repeats(bench, loop, run, shortest, &samples->repeats));
    sample_all(bench, loop, run, several, samples);
    while (bench->timer_seconds > 0.05 * median(samples->values, samples->count)) {
        samples->repeats *= 2;
        sample_all(bench, loop, run, several, samples);
    }
    scale_samples(samples, 1 / (double)samples->repeats, false);
}

void scale_samples(Samples *samples, double factor, bool rate) {
    for (int i = 0; i < samples->count; i++)
        samples->values[i] = rate ? factor / samples->values[i] : factor * samples->values[i];
}

Result summarise(const char *operation, const char *unit, bool more_is_better, const Loop *loop,
                 const Samples *samples) {
    const double *values = samples->values;
    int count = samples->count;
    return (Result){operation,
                    unit,
                    loop->bytes,
                    loop->depth,
                    samples->repeats,
                    count,
                    median(values, count),
                    median_interval(values, count),
                    quantile(values, count, more_is_better ? 0.01 : 0.99)};
}
