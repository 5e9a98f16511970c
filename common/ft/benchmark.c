#include "ft/benchmark.h"

#include "base/host.h"
#include "runtime/allocate.h"

#include <inttypes.h>
#include <stdio.h>

#define SECONDS_BETWEEN_PROGRESS_LINES 5.0

typedef struct {
    const Job *job;
    const Request *request;
    Solver *solver;
    Meter *meter;
    Field field;
    double last_progress;
} Benchmark;

static void show_progress(Benchmark *benchmark, int64_t repetition, int64_t iteration,
                          double start) {
    double now = clock_seconds();
    if (benchmark->job->rank != 0 ||
        now - benchmark->last_progress < SECONDS_BETWEEN_PROGRESS_LINES)
        return;
    benchmark->last_progress = now;
    fprintf(stderr,
            "ftbench: repetition %" PRId64 " of %" PRId64 ", iteration %" PRId64 " of %" PRId64
            ", %.0f s\n",
            repetition + 1, benchmark->request->given.repeat, iteration,
            benchmark->request->iterations, now - start);
}

/* There and back, so that every page has been mapped or registered by the peers that write it. */
static void warm_up(const Benchmark *benchmark) {
    meter_restart(benchmark->meter);
    solver_forward(benchmark->solver);
    solver_inverse(benchmark->solver, 1);
}

static double timed_region(Benchmark *benchmark, int64_t repetition, Sample *samples) {
    if (!benchmark->request->given.scratch)
        solver_clear(benchmark->solver);
    job_barrier(benchmark->job);
    meter_restart(benchmark->meter);
    double start = benchmark->meter->since;
    solver_forward(benchmark->solver);
    for (int64_t iteration = 1; iteration <= benchmark->request->iterations; iteration++) {
        solver_inverse(benchmark->solver, iteration);
        meter_enter(benchmark->meter, PHASE_CHECKSUM);
        samples[iteration - 1] = sample_field(benchmark->job, &benchmark->field, iteration);
        show_progress(benchmark, repetition, iteration, start);
    }
    meter_enter(benchmark->meter, PHASE_CHECKSUM);
    return benchmark->meter->since - start;
}

static int64_t total_of(const Job *job, int64_t mine) {
    double total = (double)mine;
    job_sum(job, &total, 1);
    return (int64_t)total;
}

/* This rank's bytes so far. */
typedef struct {
    int64_t by_route[ROUTES], between_nodes;
} Sent;

static Sent sent_so_far(const Job *job, const Solver *solver) {
    Sent sent = {.between_nodes = 0};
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
    results->peak_rss_bytes = (int64_t)job_spread(job, (double)peak_rss_bytes()).max;
    results->huge_page_bytes = (int64_t)job_spread(job, (double)huge_page_bytes()).min;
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
    Verifier verifier =
        verifier_create(job, benchmark.field, request->iterations, results.tolerance);
    double phase_seconds[PHASES] = {0};
    if (!request->given.scratch) /* nothing stays warm on a disk */
        warm_up(&benchmark);
    Sent before = sent_so_far(job, solver);
    FabricWatch watch = fabric_watch(job->nodes > 1);
    do {
        double seconds = timed_region(&benchmark, results.repetitions, results.samples);
        results.seconds[results.repetitions++] = job_spread(job, seconds).max;
        for (int phase = 0; phase < PHASES; phase++)
            phase_seconds[phase] += meter->seconds[phase];
        results.verdict = verify(&verifier, results.samples);
    } while (results.verdict.passed && results.repetitions < request->given.repeat);
    gather_totals(job, before, sent_so_far(job, solver), phase_seconds, &results);
    int64_t payload = job->nodes > 1 ? results.bytes_between_nodes : results.bytes[ROUTE_MESSAGE];
    results.fabric = fabric_seen(job, watch, (double)payload);
    return results;
}
