/* The solver of every transport's program: exchange, slabs or pencils. */
#include "ft/solver.h"

#include "algorithm/passes.h"
#include "base/memory.h"
#include "engine/stores.h"
#include "engine/wisdom.h"
#include "job/host.h"
#include "problem/elements.h"

struct Solver {
    Transformer transformer;
    Setup setup;
};

static char *allocate_arrays(const Job *job, const Request *request, const Plan *plan) {
    Error error = {0};
    check_memory(plan_memory_bytes(plan), job->node_ranks, &error);
    job_require(job, &error);
    SegmentRequest wanted = {plan->segment_bytes, (int)plan->settings.window, request->direct,
                             (int)request->node_size, job->node_ranks};
    char *segment = transport_allocate(job->transport, &wanted, &error);
    job_require(job, &error);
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

/* Rank 0 measures while the others wait, and they then take its plans. */
static Workspace plan_ffts(const Job *job, const Request *request, const Plan *plan) {
    Workspace workspace = {0};
    Error error = {0};
    if (job->rank == 0) {
        if (request->wisdom)
            wisdom_load(request->wisdom);
        workspace = workspace_create(plan, fftw_engine_double, (int)request->threads);
        if (request->wisdom)
            wisdom_save(request->wisdom, &error);
    }
    job_require(job, &error);
    wisdom_share(job);
    return job->rank == 0 ? workspace
                          : workspace_create(plan, fftw_engine_double, (int)request->threads);
}

Solver *solver_create(const Job *job, const Request *request, Meter *meter) {
    Solver *solver = allocate(1, sizeof *solver);
    Variant variant = request_variant(request, job->size);
    Plan plan = plan_create(variant.plan, job->rank);
    flush_subnormals_to_zero();
    double start = clock_seconds();
    char *segment = allocate_arrays(job, request, &plan);
    job_barrier(job);
    double allocated = clock_seconds();
    solver->transformer =
        (Transformer){job->transport, segment,      find_reachable(job, request, segment),
                      plan,           variant.send, plan_ffts(job, request, &plan),
                      meter};
    job_barrier(job);
    solver->setup = (Setup){variant, clock_seconds() - allocated, allocated - start};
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
