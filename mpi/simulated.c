/* Inverse transforms under SimGrid's SMPI: the real plan, passes and two-sided transport, with
 * an engine that only lets simulated time go by. `ftbench simulate` starts it, and reads one line
 * of JSON: the slowest rank's seconds, then min, mean and max of each phase. */
#include "execute/round.h"
#include "ft/meter.h"
#include "runtime/allocate.h"
#include "runtime/job.h"
#include "runtime/json.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* The command line. Times are seconds per element, for each pass of the inverse. */
enum {
    NX = 1,
    NY,
    NZ,
    PROCESS_ROWS,
    ALGORITHM,
    BATCH,
    WINDOW,
    POLL,
    PLANES,
    PIPELINE,
    INVERSES,
    IMBALANCE,
    PASS_SECONDS,
    ARGUMENTS = PASS_SECONDS + MOST_PASSES
};

#define HOST_FLOPS 1e9                            /* as in the platforms that the tool writes */
enum { BLOCKS_PER_PLANE = 8, ROWS_AT_ONCE = 16 }; /* every delay costs the simulator real time */

typedef struct {
    Engine engine;
    Stage stages[MOST_STAGES];
    double seconds[MOST_STAGES]; /* for an element, in each of a stage's FFTs */
} Delay;

static void compute(const Delay *delay, const Chunk *chunk, int64_t elements) {
    smpi_execute_flops(delay->seconds[chunk->stage] * (double)elements * HOST_FLOPS);
    if (chunk->stepped)
        chunk->stepped->step(chunk->stepped);
}

static void compute_in_blocks(const Delay *delay, const Chunk *chunk, int64_t ffts, int64_t length,
                              int64_t block) {
    for (int64_t done = 0; done < ffts; done += block)
        compute(delay, chunk, min64(block, ffts - done) * length);
}

/* Like the CPU engine, it finishes a few rows at a time, whatever parcels they belong to. */
static void fill_parcels(const Delay *delay, const Chunk *chunk, int64_t elements_per_row) {
    Outlet *outlet = chunk->outlet;
    int64_t rows = 0;
    int finished = 0;
    for (ParcelState state = PARCEL_READY; state != PARCEL_NONE;) {
        Parcel parcel;
        state = outlet->next(outlet, chunk->planes.start, &parcel);
        rows += state == PARCEL_READY ? parcel.rows.count : 0;
        finished += state == PARCEL_READY && parcel.awaited;
        if (state == PARCEL_READY && rows < ROWS_AT_ONCE)
            continue;
        compute_in_blocks(delay, chunk, rows, elements_per_row, ROWS_AT_ONCE);
        outlet->finish(outlet, finished);
        rows = finished = 0;
    }
}

static void submit(Engine *engine, const Chunk *chunk) {
    const Delay *delay = (Delay *)engine;
    const Stage *stage = &delay->stages[chunk->stage];
    if (stage->along_columns)
        compute_in_blocks(delay, chunk, stage->columns, stage->rows,
                          max64(1, stage->columns / BLOCKS_PER_PLANE));
    if (chunk->outlet)
        fill_parcels(delay, chunk, stage->row_length);
    else if (stage->row_length)
        compute_in_blocks(delay, chunk, stage->rows, stage->columns, ROWS_AT_ONCE);
}

static EngineState test(Engine *engine) {
    (void)engine;
    return ENGINE_DONE;
}

static Engine *delaying_engine(const Plan *plan, char **pass_seconds, double slowdown) {
    Delay *delay = allocate(1, sizeof *delay);
    delay->engine = (Engine){.submit = submit, .test = test};
    int first = stages_of(plan, delay->stages) - plan->pass_count; /* of the inverse */
    for (int i = 0; i < plan->pass_count; i++) {
        const Stage *stage = &delay->stages[first + i];
        delay->engine.chunk_planes[first + i] = 1;
        delay->seconds[first + i] = slowdown * strtod(pass_seconds[i], NULL) /
                                    (stage->along_columns + (stage->row_length > 0));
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

int program_main(int argc, char **argv) {
    Error error = {0};
    Job job = job_start(&argc, &argv, true, NO_THREADS, &error);
    if (argc != ARGUMENTS)
        fail(&error, FTB_BAD_OPTION, "this program is for 'ftbench simulate' to start");
    job_require(&job, &error);
    int64_t n[PASS_SECONDS];
    for (int i = NX; i < PASS_SECONDS; i++)
        n[i] = strtoll(argv[i], NULL, 10);
    int rows = (int)n[PROCESS_ROWS];
    PlanSettings settings = {.grid = {{n[NX], n[NY], n[NZ]}},
                             .own_arrays = true,
                             .process_rows = rows,
                             .process_columns = job.size / rows,
                             .algorithm = (Algorithm)n[ALGORITHM],
                             .layout = {.element_bytes = 2 * sizeof(double),
                                        .pad = AUTOMATIC_PAD,
                                        .batch = n[BATCH] ? n[BATCH] : WHOLE_SHARE},
                             .window = n[WINDOW],
                             .planes = n[PLANES],
                             .pipeline = n[PIPELINE]};
    Plan plan = plan_create(settings, job.rank);
    /* All ranks' arrays fold onto a few real pages. */
    SegmentRequest request = {.bytes = plan.segment_bytes,
                              .memory = SMPI_SHARED_MALLOC((size_t)plan.segment_bytes),
                              .slots = (int)plan.slots,
                              .collectives = (int)plan.most_chunks * ROUND_KEYS};
    Meter meter = {0};
    Executor executor = {
        .plan = plan,
        .settings = {.overlap = true, .poll = n[POLL]},
        .engine = delaying_engine(&plan, argv + PASS_SECONDS,
                                  job.rank == job.size - 1 ? 1 + 0.01 * (double)n[IMBALANCE] : 1),
        .transport = job.transport,
        .segment = job.transport->table->attach(job.transport, &request, &error),
        .reachable = allocate(job.size, sizeof(char *)),
        .bytes_sent = allocate(job.size, sizeof(int64_t)),
        .blocks = allocate(algorithms[settings.algorithm].in_blocks ? job.size : 0, sizeof(Block)),
        .observer = {.enter = enter, .state = &meter}};
    executor.reachable[job.rank] = executor.segment;
    job_barrier(&job);
    meter_restart(&meter);
    Batch batch = batch_of_one(&(Task){.direction = INVERSE});
    batch.count = n[INVERSES];
    execute_batch(&executor, &batch);
    meter_enter(&meter, PHASE_CHECKSUM);
    job_barrier(&job);
    meter_enter(&meter, PHASE_CHECKSUM);
    print_times(&job, &meter);
    job_exit(&job, STATUS_OK);
}
