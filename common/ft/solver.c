/* The solver of every transport's program: exchange, slabs or pencils. */
#include "ft/solver.h"

#include "algorithm/passes.h"
#include "base/memory.h"
#include "engine/stores.h"
#include "engine/wisdom.h"
#include "ft/limits.h"
#include "ft/tuner.h"
#include "job/room.h"
#include "problem/elements.h"

#include <math.h>

struct Solver {
    const Job *job;
    Transformer transformer;
    Setup setup;
    bool stores_directly; /* where --direct on reaches no one, it must change nothing */
};

void solver_check_request(Request *request, Error *error) {
    (void)request, (void)error; /* this solver can do them all */
}

/* A tuner that has no room for exchange's third array goes without. */
static char *allocate_arrays(const Job *job, Request *request) {
    Error error = {0};
    if (request->algorithm == AUTOMATIC_ALGORITHM)
        request->frugal =
            !job_all(job, check_memory(request_footprint(request, job->size).memory_bytes,
                                       job->node_ranks, &(Error){0}));
    Footprint footprint = request_footprint(request, job->size);
    check_memory(footprint.memory_bytes, job->node_ranks, &error);
    job_require(job, &error);
    SegmentRequest wanted = {footprint.segment_bytes, footprint.slots, request->direct,
                             (int)request->node_size, job->node_ranks};
    char *segment = transport_allocate(job->transport, &wanted, &error);
    if (segment)
        check_segment_backing(segment, wanted.bytes, job->node_ranks, &error);
    job_require(job, &error);
    if (!request->scratch)
        prepare_pages(segment, wanted.bytes);
    return segment;
}

static char **find_reachable(const Job *job, const Request *request, char *segment) {
    char **reachable = allocate(job->size, sizeof *reachable);
    int64_t run = request->node_size ? request->node_size : job->size;
    for (int rank = 0; request->direct && rank < job->size; rank++)
        if (rank / run == job->rank / run)
            reachable[rank] = transport_peer_address(job->transport, rank);
    reachable[job->rank] = segment;
    return reachable;
}

static bool anyone_reaches_a_peer(const Job *job, char *const *reachable) {
    bool alone = true;
    for (int rank = 0; rank < job->size; rank++)
        alone &= rank == job->rank || !reachable[rank];
    return !job_all(job, alone);
}

/* Rank 0 measures while the others wait, and they then take its plans. */
static Workspace plan_ffts(const Job *job, const Request *request, const Plan *plan,
                           EngineChoice engine) {
    Workspace workspace = {0};
    Error error = {0};
    if (job->rank == 0) {
        if (request->wisdom)
            wisdom_load(request->wisdom);
        workspace = workspace_create(plan, engine, (int)request->threads);
        if (request->wisdom)
            wisdom_save(request->wisdom, &error);
    }
    job_require(job, &error);
    wisdom_share(job);
    return job->rank == 0 ? workspace : workspace_create(plan, engine, (int)request->threads);
}

/* Collective. FFT plans depend on the process grid alone, so other changes keep them. */
static void adopt(Solver *solver, const Request *request) {
    const Job *job = solver->job;
    Transformer *transformer = &solver->transformer;
    Variant variant = request_variant(request, job->size);
    bool same_grid = transformer->plan.settings.process_rows == variant.plan.process_rows;
    transformer->plan = plan_create(variant.plan, job->rank);
    transformer->settings = variant.send;
    transformer->settings.direct = solver->stores_directly;
    solver->setup.variant = variant;
    double start = clock_seconds();
    if (!same_grid) {
        workspace_destroy(&transformer->workspace);
        transformer->workspace = plan_ffts(job, request, &transformer->plan, variant.engine);
    }
    job_barrier(job);
    solver->setup.plan_seconds += same_grid ? 0 : clock_seconds() - start;
}

/* Transforms whatever the arrays hold: the time does not depend on it. */
static double try_transform(void *state, const Request *candidate) {
    Solver *solver = state;
    adopt(solver, candidate);
    double start = clock_seconds();
    transform_inverse(&solver->transformer, 1);
    return job_spread(solver->job, clock_seconds() - start).max;
}

static void tune_and_adopt(Solver *solver, const Request *request) {
    double start = clock_seconds();
    try_transform(solver, request); /* peers' first writes to a page are slow */
    Request best = tune(solver->job, request, try_transform, solver);
    adopt(solver, &best);
    solver->setup.tune_seconds = clock_seconds() - start;
}

Solver *solver_create(const Job *job, const Request *asked, Meter *meter) {
    Solver *solver = allocate(1, sizeof *solver);
    Request request = *asked;
    flush_subnormals_to_zero();
    meter_restart(meter);
    char *segment = allocate_arrays(job, &request);
    job_barrier(job);
    *solver =
        (Solver){job,
                 {job->transport, segment, find_reachable(job, &request, segment), .meter = meter,
                  .node_of = job->node_of},
                 {.frugal = request.frugal, .allocate_seconds = clock_seconds() - meter->since}};
    solver->stores_directly = anyone_reaches_a_peer(job, solver->transformer.reachable);
    adopt(solver, &request);
    if (request.algorithm == AUTOMATIC_ALGORITHM)
        tune_and_adopt(solver, &request);
    if (request.scratch)
        solver->transformer.scratch = scratch_create(job, request.scratch, segment,
                                                     plan_arrays_bytes(&solver->transformer.plan));
    solver->setup.copy_seconds =
        request.scratch ? NAN : measure_copy_seconds(job, &solver->transformer);
    solver->setup.peak_flops = measure_job_flops(job, &solver->transformer);
    return solver;
}

void solver_clear(Solver *solver) {
    fill_with_nan(solver->transformer.segment, solver->transformer.plan.send_offset);
}

void solver_forward(Solver *solver) {
    transform_forward(&solver->transformer);
}

void solver_inverse(Solver *solver, int64_t iteration) {
    transform_inverse(&solver->transformer, iteration);
}

static void read_field(const Field *field, const int64_t first[AXES], int64_t count,
                       Complex *values) {
    const Transformer *transformer = field->state;
    const Redistribution *landed = last_redistribution(&transformer->plan, INVERSE);
    int pieces = transformer->plan.settings.process_rows; /* that a row lies in */
    for (int64_t x = first[X]; x < first[X] + count;) {
        Share piece = share_of(field->grid.n[X], pieces, share_owner(field->grid.n[X], pieces, x));
        int64_t run = min64(piece.start + piece.count, first[X] + count) - x;
        int64_t offset =
            landed_element(landed, first[Z] - field->z.start, first[Y] - field->y.start, x);
        read_elements(transformer->segment + landed->landing_array + offset, run,
                      landed->layout.element_bytes, values + (x - first[X]));
        x += run;
    }
}

Field solver_field(const Solver *solver) {
    const Plan *plan = &solver->transformer.plan;
    const Pass *last = &plan->transforms[INVERSE].passes[plan->pass_count - 1];
    return (Field){plan->settings.grid, last->rows, last->planes, read_field, &solver->transformer};
}

Setup solver_setup(const Solver *solver) {
    return solver->setup;
}
