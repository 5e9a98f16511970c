#include "ft/benchmark.h"

#include "machine/host.h"
#include "runtime/allocate.h"
#include "runtime/statistics.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SECONDS_BETWEEN_PROGRESS_LINES 5.0
/* Short turns share more of the machine's drift. But in a shorter one than this, cold caches and a
 * link's saved-up credit would count. */
#define TURN_SECONDS 0.02
/* Jobs in turns repeat a short problem for this long, since starting them costs about as much. */
#define LAUNCH_SECONDS 0.4
enum { MOST_REPETITIONS = 12, SPARE_TURNS_FOR_EACH = 3 };

/* This rank's bytes. */
typedef struct {
    int64_t by_route[ROUTES], between_nodes;
    ftb_bus_traffic bus;
} Sent;

/* How the work is cut up. A job that runs alone does each repetition in one turn. */
typedef struct {
    int64_t repetitions;
    int turns;      /* in a repetition */
    bool warms_up;  /* before each repetition, which is too short for a turn */
    int64_t spares; /* turns that may still be taken again */
} Rota;

typedef struct {
    const Job *job;
    const Request *request;
    Solver *solver;
    Meter *meter;
    Turns *turns; /* NULL if the job runs alone */
    Rota rota;
    Field field;
    bool meets; /* each checksum is summed at once. Else all are, at the end of the turn */
    Sample *samples;
    /* Totals of the turns that count. */
    Usage usage;
    Sent sent;
    double phase_seconds[PHASES];
    int64_t repetition;
    double repetition_start, last_progress;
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
            benchmark->repetition + 1, benchmark->rota.repetitions, iteration,
            benchmark->request->iterations, now - benchmark->repetition_start);
}

/* A device's driver compiles a kernel when it first runs. */
static void sample_in_vain(void *field, int64_t iteration) {
    sample_field(field, iteration);
}

/* There and back, so that every page has been mapped or registered by the peers that write it.
 * Returns the seconds of one transform on this rank. */
static double warm_up(Benchmark *benchmark) {
    int inverses = benchmark->request->info.pipeline ? 2 : 1;
    meter_restart(benchmark->meter);
    solver_forward(benchmark->solver);
    solver_inverses(benchmark->solver, (Range){1, inverses}, sample_in_vain, &benchmark->field);
    return (clock_seconds() - benchmark->meter->origin) / (1 + inverses);
}

static void take_sample(void *state, int64_t iteration) {
    Benchmark *benchmark = state;
    meter_enter(benchmark->meter, PHASE_CHECKSUM);
    benchmark->samples[iteration - 1] = sample_field(&benchmark->field, iteration);
    if (benchmark->meets)
        sum_samples(benchmark->job, &benchmark->samples[iteration - 1], 1);
    show_progress(benchmark, iteration);
}

/* Transform 0 is the forward one, and the others are the iterations. Returns the slowest rank's
 * seconds. */
static double time_transforms(Benchmark *benchmark, Range transforms, Usage *usage) {
    Range iterations = range_intersection(transforms, (Range){1, benchmark->request->iterations});
    usage_resume(usage);
    job_barrier(benchmark->job);
    meter_restart(benchmark->meter);
    if (transforms.start == 0)
        solver_forward(benchmark->solver);
    if (iterations.count > 0)
        solver_inverses(benchmark->solver, iterations, take_sample, benchmark);
    if (!benchmark->meets)
        sum_samples(benchmark->job, benchmark->samples + iterations.start - 1, iterations.count);
    meter_enter(benchmark->meter, PHASE_CHECKSUM);
    usage_pause(usage);
    return job_spread(benchmark->job, benchmark->meter->since - benchmark->meter->origin).max;
}

/* Adds all that the solver has sent so far, times `sign`. */
static void count_sent(const Benchmark *benchmark, Sent *sent, int sign) {
    const Job *job = benchmark->job;
    ftb_bus_traffic bus = solver_bus_traffic(benchmark->solver);
    sent->bus.to_device += sign * bus.to_device;
    sent->bus.from_device += sign * bus.from_device;
    for (int rank = 0; rank < job->size; rank++) {
        ftb_traffic traffic = solver_traffic_to(benchmark->solver, rank);
        sent->by_route[rank == job->rank ? ROUTE_OWN
                       : traffic.stored  ? ROUTE_DIRECT
                                         : ROUTE_MESSAGE] += sign * traffic.bytes;
        if (job->node_of[rank] != job->node_of[job->rank])
            sent->between_nodes += sign * traffic.bytes;
    }
}

/* A transform leaves its input alone, so a disturbed turn can be taken again. */
static double take_turn(Benchmark *benchmark, Range transforms, TurnsTaken *taken) {
    for (;; benchmark->rota.spares--, taken->repeated++) {
        Usage usage = {0};
        Sent sent = benchmark->sent;
        count_sent(benchmark, &sent, -1);
        double seconds = time_transforms(benchmark, transforms, &usage);
        if (benchmark->rota.spares > 0 &&
            was_disturbed(benchmark->job, &usage, benchmark->request->info.threads))
            continue;
        count_sent(benchmark, &sent, 1);
        benchmark->sent = sent;
        usage_add(&benchmark->usage, &usage);
        for (int phase = 0; phase < PHASES; phase++)
            benchmark->phase_seconds[phase] += benchmark->meter->seconds[phase];
        taken->count++;
        return seconds;
    }
}

static double time_repetition(Benchmark *benchmark, TurnsTaken *taken) {
    if (benchmark->rota.warms_up)
        warm_up(benchmark);
    if (!benchmark->request->given.scratch)
        solver_clear(benchmark->solver);
    benchmark->repetition_start = clock_seconds();
    double seconds = 0;
    for (int turn = 0; turn < benchmark->rota.turns; turn++) {
        Range own = share_of(benchmark->request->iterations + 1, benchmark->rota.turns, turn);
        seconds += take_turn(benchmark, own, taken);
        if (benchmark->turns)
            turns_pass(benchmark->turns);
    }
    return seconds;
}

/* The same in every job. */
static Rota rota_for(Terms terms, int64_t iterations) {
    double transforms = (double)iterations + 1;
    double seconds = transforms * terms.transform_seconds;
    double in_a_turn = ceil(TURN_SECONDS / terms.transform_seconds);
    Rota rota = {.repetitions = (int64_t)fmin(MOST_REPETITIONS, ceil(LAUNCH_SECONDS / seconds)),
                 .turns = terms.has_pipeline ? 1 : (int)fmax(1, transforms / in_a_turn),
                 .warms_up = seconds < TURN_SECONDS};
    rota.spares = SPARE_TURNS_FOR_EACH * rota.repetitions * rota.turns;
    return rota;
}

static int64_t total_of(const Job *job, int64_t mine) {
    double total = (double)mine;
    job_sum(job, &total, 1);
    return (int64_t)total;
}

static void gather_totals(const Benchmark *benchmark, Results *results) {
    const Job *job = benchmark->job;
    const Sent *sent = &benchmark->sent;
    int64_t count = results->repetitions;
    for (int phase = 0; phase < PHASES; phase++)
        results->phases[phase] = job_spread(job, benchmark->phase_seconds[phase] / (double)count);
    for (int route = 0; route < ROUTES; route++)
        results->bytes[route] = total_of(job, sent->by_route[route] / count);
    results->bytes_between_nodes = total_of(job, sent->between_nodes / count);
    results->bus_bytes = (ftb_bus_traffic){total_of(job, sent->bus.to_device / count),
                                           total_of(job, sent->bus.from_device / count)};
    results->peak_rss_bytes = (int64_t)job_spread(job, (double)peak_rss_bytes()).max;
    results->huge_page_bytes = (int64_t)job_spread(job, (double)huge_page_bytes()).min;
}

typedef struct {
    FabricWatch watch;
    Sent sent;
} Watched;

static Watched start_watching(const Benchmark *benchmark) {
    Watched watched = {.watch = fabric_watch(benchmark->job->nodes > 1)};
    count_sent(benchmark, &watched.sent, -1);
    return watched;
}

static Fabric fabric_since(const Benchmark *benchmark, Watched *watched) {
    const Job *job = benchmark->job;
    Sent *sent = &watched->sent;
    count_sent(benchmark, sent, 1);
    int64_t payload = job->nodes > 1 ? sent->between_nodes : sent->by_route[ROUTE_MESSAGE];
    return fabric_seen(job, &watched->watch, (double)total_of(job, payload));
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

Results run_benchmark(const Job *job, const Request *request, Solver *solver, Meter *meter,
                      Turns *turns) {
    Results results = {
        .setup = solver_setup(solver),
        .samples = allocate(request->iterations, sizeof(Sample)),
        .tolerance =
            request->info.element_bytes == sizeof(Complex) ? NAS_TOLERANCE : SINGLE_TOLERANCE,
    };
    Benchmark benchmark = {.job = job,
                           .request = request,
                           .solver = solver,
                           .meter = meter,
                           .turns = turns,
                           .rota = {.repetitions = request->given.repeat, .turns = 1},
                           .field = solver_field(solver),
                           .meets = readers_meet(&results.setup.info),
                           .samples = results.samples,
                           .last_progress = clock_seconds()};
    Verifier verifier =
        verifier_create(job, benchmark.field, request->iterations, results.tolerance);
    Watched watched = start_watching(&benchmark);
    bool stays_cold = request->given.scratch && !turns; /* as all does on a disk */
    double transform_seconds = stays_cold ? 0 : warm_up(&benchmark);
    if (turns) { /* a card's counters will soon have the other jobs' traffic too */
        results.fabric = fabric_since(&benchmark, &watched);
        Terms own = {job_spread(job, transform_seconds).max, request->info.pipeline};
        benchmark.rota = rota_for(turns_agree(turns, own), request->iterations);
    }
    results.seconds = allocate(benchmark.rota.repetitions, sizeof(double));
    do {
        benchmark.repetition = results.repetitions;
        results.seconds[results.repetitions++] = time_repetition(&benchmark, &results.turns);
        results.verdict = verify(&verifier, results.samples);
    } while (results.verdict.passed && results.repetitions < benchmark.rota.repetitions);
    gather_totals(&benchmark, &results);
    if (turns)
        results.turns.cpu_share_asleep = turns_cpu_share_asleep(turns);
    else
        results.fabric = fabric_since(&benchmark, &watched);
    results.slowest = find_slowest(job, benchmark.phase_seconds);
    results.disturbance = disturbance_of(job, &benchmark.usage, request->info.threads,
                                         rates_of(job, request, &results.setup));
    return results;
}
