#include "ft/benchmark.h"

#include "base/host.h"
#include "runtime/allocate.h"
#include "runtime/statistics.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SECONDS_BETWEEN_PROGRESS_LINES 5.0

typedef struct {
    const Job *job;
    const Request *request;
    Solver *solver;
    Meter *meter;
    Field field;
    bool meets; /* each checksum is summed at once. Else all are, at the end */
    Sample *samples;
    Usage usage;
    int64_t repetition;
    double last_progress;
} Benchmark;

static void show_progress(Benchmark *benchmark, int64_t iteration) {
    double now = clock_seconds();
    if (benchmark->job->rank != 0 ||
        now - benchmark->last_progress < SECONDS_BETWEEN_PROGRESS_LINES)
        return;
    benchmark->last_progress = now;
    fprintf(stderr,
            "ftbench: repetition %" PRId64 " of %" PRId64 ", iteration %" PRId64 " of %" PRId64
            ", %.0f s\n",
            benchmark->repetition + 1, benchmark->request->given.repeat, iteration,
            benchmark->request->iterations, now - benchmark->meter->origin);
}

/* A device's driver compiles a kernel when it first runs. */
static void sample_in_vain(void *field, int64_t iteration) {
    sample_field(field, iteration);
}

/* There and back, so that every page has been mapped or registered by the peers that write it. */
static void warm_up(Benchmark *benchmark) {
    meter_restart(benchmark->meter);
    solver_forward(benchmark->solver);
    solver_inverses(benchmark->solver, benchmark->request->info.pipeline ? 2 : 1, sample_in_vain,
                    &benchmark->field);
}

static void take_sample(void *state, int64_t iteration) {
    Benchmark *benchmark = state;
    meter_enter(benchmark->meter, PHASE_CHECKSUM);
    benchmark->samples[iteration - 1] = sample_field(&benchmark->field, iteration);
    if (benchmark->meets)
        sum_samples(benchmark->job, &benchmark->samples[iteration - 1], 1);
    show_progress(benchmark, iteration);
}

static double timed_region(Benchmark *benchmark) {
    int64_t iterations = benchmark->request->iterations;
    if (!benchmark->request->given.scratch)
        solver_clear(benchmark->solver);
    usage_resume(&benchmark->usage);
    job_barrier(benchmark->job);
    meter_restart(benchmark->meter);
    solver_forward(benchmark->solver);
    solver_inverses(benchmark->solver, iterations, take_sample, benchmark);
    if (!benchmark->meets)
        sum_samples(benchmark->job, benchmark->samples, iterations);
    meter_enter(benchmark->meter, PHASE_CHECKSUM);
    usage_pause(&benchmark->usage);
    return benchmark->meter->since - benchmark->meter->origin;
}

static int64_t total_of(const Job *job, int64_t mine) {
    double total = (double)mine;
    job_sum(job, &total, 1);
    return (int64_t)total;
}

/* This rank's bytes so far. */
typedef struct {
    int64_t by_route[ROUTES], between_nodes;
    ftb_bus_traffic bus;
} Sent;

static Sent sent_so_far(const Job *job, const Solver *solver) {
    Sent sent = {.bus = solver_bus_traffic(solver)};
    for (int rank = 0; rank < job->size; rank++) {
        ftb_traffic traffic = solver_traffic_to(solver, rank);
        sent.by_route[rank == job->rank ? ROUTE_OWN
                      : traffic.stored  ? ROUTE_DIRECT
                                        : ROUTE_MESSAGE] += traffic.bytes;
        sent.between_nodes += job->node_of[rank] == job->node_of[job->rank] ? 0 : traffic.bytes;
    }
    return sent;
}

static void gather_totals(const Job *job, Sent before, Sent after, const double *phase_seconds,
                          Results *results) {
    for (int phase = 0; phase < PHASES; phase++)
        results->phases[phase] =
            job_spread(job, phase_seconds[phase] / (double)results->repetitions);
    for (int route = 0; route < ROUTES; route++)
        results->bytes[route] =
            total_of(job, (after.by_route[route] - before.by_route[route]) / results->repetitions);
    results->bytes_between_nodes =
        total_of(job, (after.between_nodes - before.between_nodes) / results->repetitions);
    results->bus_bytes = (ftb_bus_traffic){
        total_of(job, (after.bus.to_device - before.bus.to_device) / results->repetitions),
        total_of(job, (after.bus.from_device - before.bus.from_device) / results->repetitions)};
    results->peak_rss_bytes = (int64_t)job_spread(job, (double)peak_rss_bytes()).max;
    results->huge_page_bytes = (int64_t)job_spread(job, (double)huge_page_bytes()).min;
}

static SlowestRank find_slowest(const Job *job, const double *phase_seconds) {
    double mine = phase_seconds[FTB_FIRST_PASS] + phase_seconds[FTB_MIDDLE_PASS] +
                  phase_seconds[FTB_LAST_PASS];
    double *all = job_gather(job, &mine, sizeof mine);
    SlowestRank slowest = {.ratio = 1};
    for (int rank = 1; rank < job->size; rank++)
        if (all[rank] > all[slowest.rank])
            slowest.rank = rank;
    double longest = all[slowest.rank];
    all[slowest.rank] = all[job->size - 1];
    if (job->size > 1)
        slowest.ratio = longest / median(all, job->size - 1);
    free(all);
    return slowest;
}

/* Those of the profile, which are closest to the passes' work, where the run has one. */
static Rates rates_of(const Job *job, const Request *request, const Setup *setup) {
    if (isnan(setup->copy_seconds))
        return probe_rates(job);
    double bytes = (double)grid_elements(request->grid) * setup->info.element_bytes;
    return (Rates){.copy = bytes / job->size / setup->copy_seconds,
                   .arithmetic = setup->peak_flops / job->size};
}

Results run_benchmark(const Job *job, const Request *request, Solver *solver, Meter *meter) {
    Benchmark benchmark = {.job = job,
                           .request = request,
                           .solver = solver,
                           .meter = meter,
                           .field = solver_field(solver),
                           .last_progress = clock_seconds()};
    Results results = {
        .setup = solver_setup(solver),
        .seconds = allocate(request->given.repeat, sizeof(double)),
        .samples = allocate(request->iterations, sizeof(Sample)),
        .tolerance =
            request->info.element_bytes == sizeof(Complex) ? NAS_TOLERANCE : SINGLE_TOLERANCE,
    };
    benchmark.samples = results.samples;
    benchmark.meets = readers_meet(&results.setup.info);
    Verifier verifier =
        verifier_create(job, benchmark.field, request->iterations, results.tolerance);
    double phase_seconds[PHASES] = {0};
    if (!request->given.scratch) /* nothing stays warm on a disk */
        warm_up(&benchmark);
    Sent before = sent_so_far(job, solver);
    FabricWatch watch = fabric_watch(job->nodes > 1);
    do {
        benchmark.repetition = results.repetitions;
        double seconds = timed_region(&benchmark);
        results.seconds[results.repetitions++] = job_spread(job, seconds).max;
        for (int phase = 0; phase < PHASES; phase++)
            phase_seconds[phase] += meter->seconds[phase];
        results.verdict = verify(&verifier, results.samples);
    } while (results.verdict.passed && results.repetitions < request->given.repeat);
    gather_totals(job, before, sent_so_far(job, solver), phase_seconds, &results);
    int64_t payload = job->nodes > 1 ? results.bytes_between_nodes : results.bytes[ROUTE_MESSAGE];
    results.fabric = fabric_seen(job, &watch, (double)payload);
    results.slowest = find_slowest(job, phase_seconds);
    results.disturbance = disturbance_of(job, &benchmark.usage, request->info.threads,
                                         rates_of(job, request, &results.setup));
    return results;
}
