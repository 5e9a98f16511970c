/* Inverse transforms under SimGrid's SMPI: the real plan, passes and two-sided transport, with
 * an engine that only lets simulated time go by. `ftbench simulate` starts it, and reads one line
 * of JSON: the slowest rank's seconds, then min, mean and max of each phase. */
#include "base/memory.h"
#include "execute/round.h"
#include "ft/meter.h"
#include "predict/question.h"
#include "runtime/allocate.h"
#include "runtime/job.h"
#include "runtime/json.h"

#include <limits.h>
#include <mpi.h>
#include <simgrid/engine.h>
#include <stdio.h>
#include <stdlib.h>

#define HOST_FLOPS 1e9                            /* as in the platforms that the tool writes */
enum { BLOCKS_PER_PLANE = 8, ROWS_AT_ONCE = 16 }; /* every delay costs the simulator real time */

typedef struct {
    Engine engine;
    const Step *steps;
    double seconds[MOST_PLAN_STEPS]; /* for an element, in each of a step's FFTs */
    double owed;                     /* SimGrid ends a delay early if another event is near */
} Delay;

static void compute(Delay *delay, const Pass *pass, int64_t elements) {
    double start = simgrid_get_clock();
    delay->owed += delay->seconds[pass->step_index] * (double)elements;
    if (delay->owed > 0)
        smpi_execute_flops(delay->owed * HOST_FLOPS);
    delay->owed -= simgrid_get_clock() - start;
    if (pass->polled)
        pass->polled->poll(pass->polled);
}

static void compute_in_blocks(Delay *delay, const Pass *pass, int64_t ffts, int64_t length,
                              int64_t block) {
    for (int64_t done = 0; done < ffts; done += block)
        compute(delay, pass, min64(block, ffts - done) * length);
}

/* Like the CPU engine, it finishes a few rows at a time, whatever messages they belong to. */
static void send_rows(Delay *delay, const Pass *pass, int64_t unit, int64_t elements_per_row) {
    Outlet *outlet = pass->outlet;
    int64_t rows = 0;
    int finished = 0;
    for (DestinationState state = DESTINATION_READY; state != DESTINATION_NONE;) {
        Destination destination;
        state = outlet->next(outlet, unit, &destination);
        rows += state == DESTINATION_READY ? destination.patch.rows.count : 0;
        finished += state == DESTINATION_READY && destination.awaited;
        if (state == DESTINATION_READY && rows < ROWS_AT_ONCE)
            continue;
        compute_in_blocks(delay, pass, rows, elements_per_row, ROWS_AT_ONCE);
        outlet->finish(outlet, finished);
        rows = finished = 0;
    }
}

static void submit(Engine *engine, const Pass *pass, Range units) {
    Delay *delay = (Delay *)engine;
    const Step *step = &delay->steps[pass->step_index];
    Extent extent = output_extent(step, units.start);
    int64_t columns = extent.row_bytes / element_bytes(step->data[SPECTRUM].element);
    if (step->column_line.length)
        compute_in_blocks(delay, pass, columns, extent.rows, max64(1, columns / BLOCKS_PER_PLANE));
    if (pass->outlet)
        send_rows(delay, pass, units.start, step->row_line.length);
    else if (step->row_line.length)
        compute_in_blocks(delay, pass, extent.rows, columns, ROWS_AT_ONCE);
}

static EngineState test(Engine *engine) {
    (void)engine;
    return ENGINE_DONE;
}

static Engine *delaying_engine(const Plan *plan, const Question *question, const Job *job) {
    Delay *delay = allocate(1, sizeof *delay);
    delay->engine = (Engine){.submit = submit, .test = test};
    double slowdown = job->rank == job->size - 1 ? 1 + 0.01 * (double)question->imbalance : 1;
    char *next = (char *)question->seconds;
    delay->steps = plan->steps;
    for (int i = step_index(plan, INVERSE, 0); i < plan_steps(plan); i++, next += *next == ',') {
        const Step *step = &plan->steps[i];
        int lines = (step->column_line.length > 0) + (step->row_line.length > 0);
        delay->engine.units_at_once[i] = 1;
        delay->seconds[i] = slowdown * strtod(next, &next) / (double)max64(1, lines);
    }
    return &delay->engine;
}

static void enter(void *meter, ftb_phase phase) {
    meter_enter(meter, (Phase)phase);
}

static void print_times(const Job *job, const Meter *meter) {
    Text json = {0};
    json_open(&json, NULL, '[');
    json_number(&json, NULL, job_spread(job, meter->since - meter->origin).max);
    for (int phase = 0; phase < PHASES; phase++) {
        if (phase == FTB_BUS)
            continue;
        Spread spread = job_spread(job, meter->seconds[phase]);
        json_numbers(&json, NULL, (double[]){spread.min, spread.mean, spread.max}, 3);
    }
    json_close(&json, ']');
    if (job->rank == 0)
        printf("%s\n", json.text);
    free(json.text);
}

/* The clock stands still in a loop that polls, unless that sleeps. */
static struct {
    TransportTable table;
    void (*progress)(Transport *transport);
} patient;

static void progress_and_sleep(Transport *transport) {
    patient.progress(transport);
    smpi_usleep(1);
}

/* All ranks' arrays fold onto a few real pages, but not the signals behind them. */
static char *simulated_segment(const Plan *plan) {
    size_t folded[] = {0, (size_t)plan->signal_offset};
    return plan->settings.aggregate
               ? SMPI_PARTIAL_SHARED_MALLOC((size_t)plan->segment_bytes, folded, 1)
               : SMPI_SHARED_MALLOC((size_t)plan->segment_bytes);
}

/* The simulated ranks are all in one process. */
static void reach_neighbours(Executor *executor, const Job *job, int node_size) {
    char **segments = job_gather(job, &executor->segment, sizeof executor->segment);
    executor->sharers = (Nodes){.size = node_size};
    for (int rank = 0; rank < job->size; rank++)
        if (node_of(executor->sharers, rank) == node_of(executor->sharers, job->rank))
            executor->reachable[rank] = segments[rank];
    free(segments);
    executor->settings.direct = true;
    executor->settings.poll = 0;
    patient.table = *job->transport->table;
    patient.progress = patient.table.progress;
    patient.table.progress = progress_and_sleep;
    job_barrier(job);
    job->transport->table = &patient.table;
}

/* SMPI has no partitioned messages. Parts that leave when they are ready are slabs with a buffer
 * each. */
static Plan without_parts(const Plan *plan) {
    PlanSettings settings = plan->settings;
    settings.algorithm = SLABS;
    settings.window = INT_MAX;
    return plan_create(settings, NULL);
}

int program_main(int argc, char **argv) {
    Error error = {0};
    Job job = job_start(&argc, &argv, true, NO_THREADS, &error);
    Text words = {0};
    for (int i = 1; i < argc; i++)
        text_add(&words, "%s ", argv[i]);
    Question question = {0};
    Plan plan = {0};
    bool is_read = words.text && question_read(&question, &plan, words.text, &error);
    question.seconds = question.seconds ? question.seconds : "";
    if (!words.text || (is_read && !*question.seconds))
        fail(&error, FTB_BAD_OPTION, "this program is for 'ftbench simulate' to start");
    job_require(&job, &error);
    if (algorithms[plan.settings.algorithm].in_parts)
        plan = without_parts(&plan);
    plan_for_rank(&plan, job.rank);
    SegmentRequest request = {.bytes = plan.segment_bytes,
                              .memory = simulated_segment(&plan),
                              .slots = (int)plan.slots,
                              .collectives = (int)plan.keys};
    Meter meter = {0};
    Executor executor = {.settings = {.overlap = true, .poll = question.poll},
                         .engine = delaying_engine(&plan, &question, &job),
                         .transport = job.transport,
                         .segment = job.transport->table->attach(job.transport, &request, &error),
                         .reachable = allocate(job.size, sizeof(char *)),
                         .bytes_sent = allocate(job.size, sizeof(int64_t)),
                         .observer = {.enter = enter, .state = &meter}};
    executor.reachable[job.rank] = executor.segment;
    if (plan.settings.aggregate)
        reach_neighbours(&executor, &job, (int)question.node_size);
    if (!executor_follow(&executor, &plan))
        fail_for_tables(&error);
    job_require(&job, &error);
    if (plan.settings.aggregate)
        reset_signals(&executor);
    job_barrier(&job);
    meter_restart(&meter);
    Batch batch = batch_of_one(&(Task){.direction = INVERSE});
    batch.count = question.inverses;
    execute_batch(&executor, &batch);
    meter_enter(&meter, PHASE_CHECKSUM);
    job_barrier(&job);
    meter_enter(&meter, PHASE_CHECKSUM);
    print_times(&job, &meter);
    job_exit(&job, STATUS_OK);
}
