/* One inverse transform under SimGrid's SMPI: the real plan, passes and two-sided transport, with
 * an engine that only lets simulated time go by. `ftbench simulate` starts it, and reads one line
 * of JSON: the slowest rank's seconds, then min, mean and max of each phase. */
#include "algorithm/passes.h"
#include "base/json.h"
#include "base/memory.h"
#include "job/job.h"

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
    PASS_SECONDS,
    ARGUMENTS = PASS_SECONDS + MOST_PASSES
};

#define HOST_FLOPS 1e9         /* as in the platforms that the tool writes */
enum { BLOCKS_PER_PLANE = 8 }; /* every delay costs the simulator real time */

typedef struct {
    Fft fft;
    double seconds; /* for one row or column */
} Delay;

static void begin_plane(Fft *fft, const ColumnJob *job) {
    (void)fft, (void)job;
}

static void delay_columns(Fft *fft, int thread, int64_t first, int64_t count) {
    (void)thread, (void)first;
    smpi_execute_flops(((Delay *)fft)->seconds * (double)count * HOST_FLOPS);
}

static void delay_rows(Fft *fft, int thread, const RowJob *jobs, int64_t count) {
    (void)jobs;
    delay_columns(fft, thread, 0, count);
}

static Fft *delay(int64_t block, double seconds) {
    Delay *engine = allocate(1, sizeof *engine);
    *engine = (Delay){{max64(1, block), begin_plane, delay_columns, delay_rows, NULL}, seconds};
    return &engine->fft;
}

/* Stands in for allocate_segment. All ranks' arrays fold onto a few real pages. */
char *folded_segment(int64_t bytes, Error *error) {
    (void)error;
    return SMPI_SHARED_MALLOC((size_t)bytes);
}

static Workspace delaying_workspace(const Plan *plan, char **pass_seconds) {
    Workspace workspace = workspace_tables(plan->settings.grid, 1);
    workspace.plane_buffer = folded_segment(plan->plane_buffer_bytes, NULL);
    for (int i = 0; i < plan->pass_count; i++) {
        const Pass *pass = &plan->transforms[INVERSE].passes[i];
        double seconds = strtod(pass_seconds[i], NULL) / (pass->along_columns + pass->along_rows);
        if (pass->along_columns)
            workspace.column_ffts[INVERSE][i] =
                delay(pass->columns.count / BLOCKS_PER_PLANE, seconds * (double)pass->rows.count);
        if (pass->along_rows)
            workspace.row_ffts[INVERSE] =
                delay(MOST_ROWS_AT_ONCE, seconds * (double)pass->columns.count);
    }
    return workspace;
}

static void print_times(const Job *job, const Meter *meter) {
    Text json = {0};
    json_open(&json, NULL, '[');
    json_number(&json, NULL, job_spread(job, meter->since - meter->origin).max);
    for (int phase = 0; phase < PHASES; phase++) {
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
    Job job = job_start(&argc, &argv, true, false, &error);
    if (argc != ARGUMENTS)
        fail(&error, STATUS_BAD_REQUEST, "this program is for 'ftbench simulate' to start");
    job_require(&job, &error);
    int64_t n[PASS_SECONDS];
    for (int i = NX; i < PASS_SECONDS; i++)
        n[i] = strtoll(argv[i], NULL, 10);
    Layout layout = {sizeof(Complex), AUTOMATIC_PAD, n[BATCH] ? n[BATCH] : WHOLE_SHARE};
    int rows = (int)n[PROCESS_ROWS];
    Plan plan = plan_create((PlanSettings){{{n[NX], n[NY], n[NZ]}},
                                           rows,
                                           job.size / rows,
                                           (Algorithm)n[ALGORITHM],
                                           layout,
                                           n[WINDOW]},
                            job.rank);
    char *segment = transport_allocate(
        job.transport, &(SegmentRequest){plan.segment_bytes, (int)plan.settings.window}, &error);
    char **reachable = allocate(job.size, sizeof *reachable);
    reachable[job.rank] = segment;
    Meter meter = {0};
    Transformer transformer = {job.transport,
                               segment,
                               reachable,
                               plan,
                               {.overlap = true, .poll = n[POLL]},
                               delaying_workspace(&plan, argv + PASS_SECONDS),
                               &meter,
                               allocate(job.size, sizeof(int))};
    job_barrier(&job);
    meter_restart(&meter);
    transform_inverse(&transformer, 1);
    meter_enter(&meter, PHASE_CHECKSUM);
    job_barrier(&job);
    meter_enter(&meter, PHASE_CHECKSUM);
    print_times(&job, &meter);
    job_exit(&job, STATUS_OK);
}
