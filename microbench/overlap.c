/* What a transfer costs the CPU, and how much of it hides behind work. */
#include "base/integers.h"
#include "buffers.h"
#include "machine/clock.h"
#include "sampling.h"

#include <math.h>

#define SECONDS_BETWEEN_POLLS 5e-6
/* Where ranks share a CPU, a poll may give it away, and frequent ones would swamp the work. */
#define SECONDS_BETWEEN_YIELDS 1e-3

/* A Loop comes first, so that the functions below can be timed like a library's own. */
typedef struct {
    Loop loop;
    const Loops *library;
    int64_t pieces, steps; /* the work: a poll may follow each piece of so many steps */
    bool poll, busy_target;
} Experiment;

/* A fixed chain of arithmetic that touches no memory. Waiting on a clock would hide interruptions.
 */
static void work(int64_t steps) {
    uint64_t state = 1;
    for (int64_t i = 0; i < steps; i++) {
        state *= state + 3;
        __asm__ volatile("" : "+r"(state));
    }
}

static void do_work(const Experiment *experiment, bool poll) {
    for (int64_t piece = 0; piece < experiment->pieces; piece++) {
        work(experiment->steps);
        if (poll)
            experiment->library->poll(&experiment->loop);
    }
}

static void set_work(Experiment *experiment, double seconds) {
    enum { TRIAL_STEPS = 100000 };
    double fastest = INFINITY;
    for (int trial = 0; trial < 3; trial++) {
        double start = clock_seconds();
        work(TRIAL_STEPS);
        fastest = fmin(fastest, clock_seconds() - start);
    }
    double interval = experiment->loop.yield ? SECONDS_BETWEEN_YIELDS : SECONDS_BETWEEN_POLLS;
    experiment->pieces = (int64_t)ceil(seconds / interval);
    experiment->steps = (int64_t)ceil(seconds / (double)experiment->pieces / fastest * TRIAL_STEPS);
}

static void transfer_alone(const Loop *loop, int64_t repeats) {
    const Loops *library = ((const Experiment *)loop)->library;
    for (int64_t i = 0; i < repeats; i++) {
        library->start(loop);
        library->finish(loop);
    }
}

static void work_alone(const Loop *loop, int64_t repeats) {
    for (int64_t i = 0; loop->initiates && i < repeats; i++)
        do_work((const Experiment *)loop, false);
}

static void transfer_behind_work(const Loop *loop, int64_t repeats) {
    const Experiment *experiment = (const Experiment *)loop;
    for (int64_t i = 0; i < repeats; i++) {
        experiment->library->start(loop);
        if (loop->initiates || experiment->busy_target)
            do_work(experiment, experiment->poll);
        experiment->library->finish(loop);
    }
}

static const Operation sends = {.name = "put or send"};

static Result measure_hidden(Bench *bench, const char *name, Experiment experiment) {
    const Loop *loop = &experiment.loop;
    Samples samples;
    double seconds = choose_repeats(bench, loop, transfer_alone, LONG_SAMPLE, &samples.repeats);
    set_work(&experiment, seconds / (double)samples.repeats);
    samples.count = choose_sample_count(bench, 4 * seconds);
    pair_fill(bench, loop);
    for (int i = 0; i < samples.count; i++) {
        double transfer = time_once(bench, loop, transfer_alone, samples.repeats);
        double computing = time_once(bench, loop, work_alone, samples.repeats);
        double both = time_once(bench, loop, transfer_behind_work, samples.repeats);
        samples.values[i] =
            100 * fmin(1, fmax(0, (transfer + computing - both) / fmin(transfer, computing)));
    }
    Result result = summarise(name, "%", true, loop, &samples);
    result.verified = pair_check(bench, loop, &sends);
    return result;
}

/* Times a burst's start, and its finish after polled work that leaves it nothing to wait for. */
static void time_burst(const Bench *bench, const Experiment *experiment, double *start,
                       double *finish) {
    const Loop *loop = &experiment->loop;
    *start = *finish = 0;
    if (loop->is_target)
        transfer_alone(loop, 1);
    if (!loop->initiates)
        return;
    double before = clock_seconds();
    experiment->library->start(loop);
    *start = fmax(0, clock_seconds() - before - bench->timer_seconds);
    do_work(experiment, true);
    before = clock_seconds();
    experiment->library->finish(loop);
    *finish = fmax(0, clock_seconds() - before - bench->timer_seconds);
}

static void measure_cpu_time(Bench *bench, Experiment experiment, Result results[2]) {
    const Loop *loop = &experiment.loop;
    int64_t repeats = 0;
    double burst = choose_repeats(bench, loop, transfer_alone, 0, &repeats) / (double)repeats;
    set_work(&experiment, 2 * burst);
    Samples samples[2];
    int count = choose_sample_count(bench, 4 * burst);
    pair_fill(bench, loop);
    for (int i = 0; i < count; i++)
        time_burst(bench, &experiment, &samples[0].values[i], &samples[1].values[i]);
    bool verified = pair_check(bench, loop, &sends);
    for (int i = 0; i < 2; i++) {
        samples[i].repeats = 1;
        samples[i].count = count;
        job_sum(bench->job, samples[i].values, count);
        scale_samples(&samples[i], 1e6 / loop->depth, false);
        results[i] = summarise(i == 0 ? "start" : "finish", "us", false, loop, &samples[i]);
        results[i].verified = verified;
    }
}

/* A message that needs a rendezvous cannot leave before its receive is posted. The barriers give
 * any other the time, and the calls into the library, that it needs. */
static Result measure_eager(Bench *bench, const Loop *loop) {
    enum { BARRIERS = 4 };
    Samples samples = {.repeats = 1, .count = FEWEST_SAMPLES};
    pair_fill(bench, loop);
    for (int i = 0; i < samples.count; i++) {
        if (loop->initiates)
            bench->loops.start(loop);
        bool has_left = false;
        for (int barrier = 0; barrier < BARRIERS; barrier++) {
            job_barrier(bench->job);
            has_left = loop->initiates && bench->loops.has_left(loop);
        }
        samples.values[i] = job_spread(bench->job, 100.0 * has_left).max;
        if (loop->is_target)
            bench->loops.start(loop);
        if (loop->initiates || loop->is_target)
            bench->loops.finish(loop);
    }
    Result result = summarise("eager", "%", true, loop, &samples);
    result.verified = pair_check(bench, loop, &sends);
    return result;
}

int measure_overlap(Bench *bench, int64_t bytes, Result *results) {
    measure_cpu_time(
        bench,
        (Experiment){pair_loop(bench, bytes, depth_for(bench, bytes), (Flow){0}), &bench->loops},
        results);
    Loop single = pair_loop(bench, bytes, 1, (Flow){0});
    results[2] = measure_hidden(bench, "hidden", (Experiment){single, &bench->loops});
    results[3] =
        measure_hidden(bench, "hidden_polled", (Experiment){single, &bench->loops, .poll = true});
    results[4] = measure_hidden(bench, "hidden_busy_target",
                                (Experiment){single, &bench->loops, .busy_target = true});
    if (!bench->loops.has_left)
        return MOST_RESULTS_PER_SIZE - 1;
    results[5] = measure_eager(bench, &single);
    return MOST_RESULTS_PER_SIZE;
}
