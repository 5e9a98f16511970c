/* The solver of every transport's program: a client of libftbench, like any other.
 *
 * The input is generated row by row inside the forward transform, the decay is the inverse's
 * factor, and both results stay in the plan's own arrays. */
#include "ft/solver.h"

#include "base/integers.h"
#include "ft/flags.h"
#include "ft/scratch.h"
#include "ft/subnormals.h"
#include "machine/memory_limits.h"
#include "nas/elements.h"
#include "runtime/allocate.h"
#include "runtime/disturbance.h"
#include "transport/all_ranks.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

enum { SPARE_MEASUREMENTS = 3 };

struct Solver {
    const Job *job;
    Grid grid;
    ftb_plan *plan;
    Meter *meter;
    Scratch scratch;
    double *decay[AXES];
    Setup setup;
};

static void adjust_for_scratch(ftb_options *options, Error *error) {
    const char *algorithm = ftb_options_get(options, "algorithm");
    if (algorithm && strcasecmp(algorithm, "auto") == 0)
        fail(error, FTB_BAD_OPTION,
             "--algorithm auto would only tune the disk under --scratch; keep one");
    if (!runtime.describe().adopts_memory)
        fail(error, FTB_BAD_OPTION,
             "this transport must allocate its own memory; use ft-mpi for --scratch");
    /* On disk, whole slabs would scatter the reads, and pencils the writes. */
    const char *aggregate = ftb_options_get(options, "aggregate");
    bool sends_slabs =
        (algorithm ? strcasecmp(algorithm, "slabs") == 0 : !ftb_options_get(options, "planes")) &&
        !(aggregate && strcasecmp(aggregate, "on") == 0);
    if (sends_slabs && !ftb_options_get(options, "batch"))
        ftb_options_set(options, "batch", "32");
    ftb_options_set(options, "touch", "off");
}

static void adjust_for_device(Request *request, Error *error) {
    if (request->given.scratch)
        fail(error, FTB_BAD_OPTION,
             "--scratch does not go with --device, which pins its memory; keep one");
    ftb_options_set(request->options, "input_kernel", input_kernel(request->grid).text);
}

/* Where a transform must be held back, the last checksum's reduction does that. */
void solver_adjust_request(Request *request, int ranks, Error *error) {
    (void)ranks;
    ftb_options_set(request->options, "layout", "own");
    ftb_options_set(request->options, "check", "off");
    ftb_options_set(request->options, "fence", "off");
    const char *device = ftb_options_get(request->options, "device");
    if (device && strcasecmp(device, "none") != 0)
        adjust_for_device(request, error);
    if (request->given.scratch)
        adjust_for_scratch(request->options, error);
}

/* A tuner that has no room for exchange's third array goes without. */
static ftb_info fit_in_memory(Solver *solver, const Request *request) {
    const Job *job = solver->job;
    ftb_info info = request->info;
    solver->setup.lean =
        info.tuned && !job_all(job, check_memory(info.memory_bytes, job->node_ranks, &(Error){0}));
    if (solver->setup.lean) {
        ftb_options_set(request->options, "lean", "on");
        ftb_describe(&info, request->grid.n, job->size, request->options);
    }
    Error error = {0};
    check_memory(resident_bytes(request, &info), job->node_ranks, &error);
    job_require(job, &error);
    return info;
}

static void hand_over_memory(Solver *solver, const Request *request, const ftb_info *info) {
    const Job *job = solver->job;
    SegmentRequest wanted = {.bytes = info->shared_bytes, .node_ranks = job->node_ranks};
    Error error = {0};
    char *memory = NULL;
    if (request->given.scratch)
        memory = allocate_segment(wanted.bytes, &error);
    else if (runtime.make_segment)
        memory = runtime.make_segment(job->transport, &wanted, &error);
    job_require(job, &error);
    if (request->given.scratch)
        solver->scratch = scratch_create(job, request->given.scratch, memory, info->array_bytes);
    ftb_options_set_memory(request->options, memory, wanted.bytes);
}

static void enter(void *state, ftb_phase phase) {
    meter_enter(((Solver *)state)->meter, (Phase)phase);
}

static void advise(void *state, ftb_advice advice, void *address, int64_t bytes) {
    const Scratch *scratch = &((Solver *)state)->scratch;
    if (advice == FTB_WILL_READ)
        scratch_read_ahead(scratch, (char *)address - scratch->memory, bytes);
    else
        scratch_discard(scratch, (char *)address - scratch->memory, bytes);
}

static void destroy_plan(void *plan) {
    ftb_destroy(plan);
}

static void make_plan(Solver *solver, Job *job, const Request *request) {
    Error error = {0};
    library_succeeded(
        plan_on_all_ranks(job->transport, &solver->plan, request->grid.n, request->options),
        request->options, &error);
    job_require(job, &error);
    job->close = destroy_plan;
    job->close_state = solver->plan;
    const ftb_info *info = ftb_plan_info(solver->plan);
    solver->setup.info = *info;
    job_note_segment(job, info->layer, info->mapped_ranks);
    if (info->wisdom_discarded)
        warn_of_damaged_wisdom(ftb_options_get(request->options, "wisdom"));
    ftb_observe(solver->plan, &(ftb_observer){.enter = enter,
                                              .advise = solver->scratch.memory ? advise : NULL,
                                              .state = solver});
}

/* A job in turns outlasts another program's burst, which must not pass for slow memory. So it
 * measures again, as it takes a disturbed turn again, and the best figures count. */
static void measure_limits(Solver *solver, const Request *request) {
    Setup *setup = &solver->setup;
    for (int spares = request->seat.jobs ? SPARE_MEASUREMENTS : 0;; spares--) {
        double copy_seconds = NAN;
        double peak_flops = 0;
        Usage usage = {0};
        usage_resume(&usage);
        ftb_measure_limits(solver->plan, request->given.scratch ? NULL : &copy_seconds,
                           &peak_flops);
        usage_pause(&usage);
        setup->copy_seconds = fmin(setup->copy_seconds, copy_seconds);
        setup->peak_flops = fmax(setup->peak_flops, peak_flops);
        if (spares == 0 || !was_disturbed(solver->job, &usage, request->info.threads))
            return;
    }
}

Solver *solver_create(Job *job, const Request *request, Meter *meter) {
    Solver *solver = allocate(1, sizeof *solver);
    *solver =
        (Solver){.job = job, .grid = request->grid, .meter = meter, .setup.copy_seconds = NAN};
    flush_subnormals_to_zero();
    double start = clock_seconds();
    ftb_info needs = fit_in_memory(solver, request);
    hand_over_memory(solver, request, &needs);
    double handing_over = clock_seconds() - start;
    if (job->spare_cpu)
        ftb_options_set(request->options, "pause", "0");
    make_plan(solver, job, request);
    solver->setup.info.allocate_seconds += handing_over;
    for (int axis = 0; axis < AXES; axis++)
        solver->decay[axis] = allocate(request->grid.n[axis], sizeof(double));
    if (!needs.device) /* they are the CPU's */
        measure_limits(solver, request);
    return solver;
}

void solver_clear(Solver *solver) {
    ftb_clear(solver->plan);
}

/* Unchecked, a transform fails on its own rank only. */
static void require(const Solver *solver, ftb_status status) {
    if (status == FTB_OK)
        return;
    Error error = {0};
    fail_in_flags(&error, FTB_RUNTIME_ERROR, ftb_plan_error(solver->plan));
    exit_alone(&error);
}

static void generate_row(void *state, int64_t y, int64_t z, void *row) {
    const Solver *solver = state;
    const int64_t *n = solver->grid.n;
    generate_elements(n[X] * (y + n[Y] * z), n[X], solver->setup.info.element_bytes, row);
}

void solver_forward(Solver *solver) {
    require(solver,
            ftb_forward_from(solver->plan, generate_row, solver, ftb_own_spectrum(solver->plan)));
}

typedef struct {
    Solver *solver;
    int64_t first;
    FieldReader reader;
    void *state;
} Iterations;

static void prepare_decay(void *state, int64_t index, ftb_factor *decay) {
    const Iterations *iterations = state;
    Solver *solver = iterations->solver;
    meter_enter(solver->meter, FTB_FIRST_PASS);
    fill_decay_tables(solver->grid, iterations->first + index, solver->decay);
    *decay = (ftb_factor){.scale = 1 / (double)grid_elements(solver->grid),
                          .along = {solver->decay[X], solver->decay[Y], solver->decay[Z]}};
}

static void pass_on_field(void *state, int64_t index) {
    const Iterations *iterations = state;
    iterations->reader(iterations->state, iterations->first + index);
}

void solver_inverses(Solver *solver, Range iterations, FieldReader reader, void *state) {
    Iterations own = {
        .solver = solver, .first = iterations.start, .reader = reader, .state = state};
    ftb_plan *plan = solver->plan;
    if (!readers_meet(&solver->setup.info)) {
        ftb_series series = {.prepare = prepare_decay, .finished = pass_on_field, .state = &own};
        require(solver, ftb_backward_series(plan, iterations.count, &series));
        return;
    }
    for (int64_t index = 0; index < iterations.count; index++) {
        ftb_factor decay;
        prepare_decay(&own, index, &decay);
        require(solver,
                ftb_backward_scaled(plan, ftb_own_spectrum(plan), ftb_own_field(plan), &decay));
        pass_on_field(&own, index);
    }
}

static void read_field(const Field *field, const int64_t first[AXES], int64_t count,
                       Complex *values) {
    const Solver *solver = field->state;
    require(solver, ftb_read_field(solver->plan, first, count, values));
    widen_elements(values, count, solver->setup.info.element_bytes);
}

static void sample_points(const Field *field, int64_t count, const int64_t *points,
                          Complex *values) {
    const Solver *solver = field->state;
    require(solver, ftb_sample_field(solver->plan, count, points, values));
    widen_elements(values, count, solver->setup.info.element_bytes);
}

Field solver_field(const Solver *solver) {
    ftb_box box = ftb_field_box(solver->plan);
    return (Field){.grid = solver->grid,
                   .y = {box.start[Y], box.count[Y]},
                   .z = {box.start[Z], box.count[Z]},
                   .read = read_field,
                   .sample = sample_points,
                   .state = solver};
}

ftb_traffic solver_traffic_to(const Solver *solver, int rank) {
    return ftb_traffic_to(solver->plan, rank);
}

ftb_bus_traffic solver_bus_traffic(const Solver *solver) {
    return ftb_traffic_on_bus(solver->plan);
}

Setup solver_setup(const Solver *solver) {
    return solver->setup;
}
