#include "base/files.h"
#include "engine/wisdom.h"
#include "ft/benchmark.h"
#include "ft/dump.h"
#include "ft/team.h"
#include "ft/trace.h"
#include "job/record.h"

#include <stdlib.h>

/* Before the run, so that an hour's work is not lost to a misspelt folder. */
static void check_outputs(const Job *job, const Request *request) {
    Error error = {0};
    if (job->rank == 0 && request->job.json)
        check_appendable(request->job.json, &error);
    if (job->rank == 0 && request->dump)
        check_replaceable(request->dump, grid_elements(request->grid) * (int64_t)sizeof(Complex),
                          &error);
    if (job->rank == 0 && request->trace)
        check_replaceable(request->trace, 1, &error);
    if (job->rank == 0 && request->wisdom && !request->plan_only)
        wisdom_check(request->wisdom, &error);
    job_require(job, &error);
}

static int describe(const Job *job, const Request *request) {
    Variant variant = request_variant(
        request, request->plan_ranks == UNSET ? job->size : (int)request->plan_ranks);
    Text json = {0};
    if (prints_report(job, &request->job))
        report_plan(job, request, variant);
    if (job->rank == 0)
        record_plan(&json, job, request, variant);
    records_write(job, &request->job, &json);
    return STATUS_OK;
}

static int run(Job *job, Request *request) {
    place_with_threads(job, request->job.bind, (int)request->threads);
    Meter meter = {.slowdown = job->rank == job->size - 1 ? 0.01 * (double)request->imbalance : 0};
    if (request->trace)
        trace_enable(job, &meter);
    Solver *solver = solver_create(job, request, &meter);
    Results results = run_benchmark(job, request, solver, &meter);
    request->frugal = results.setup.frugal; /* so that memory is reported as it was allocated */
    Text json = {0};
    if (prints_report(job, &request->job))
        report_run(job, request, &results);
    if (job->rank == 0 && request->direct && job->size > 1 && results.bytes[ROUTE_DIRECT] == 0)
        fprintf(stderr,
                "ftbench: note: --direct on changed nothing, as no peer's memory was in reach\n");
    if (job->rank == 0 && !results.verdict.passed)
        fprintf(stderr, "ftbench: error: verification failed, so the times mean nothing; try "
                        "another network, library or compiler to find the fault\n");
    if (job->rank == 0)
        record_run(&json, job, request, &results);
    records_write(job, &request->job, &json);
    if (request->trace)
        trace_write(job, &meter, request->trace);
    if (request->dump) {
        Field field = solver_field(solver);
        dump_field(job, &field, request->dump);
    }
    return results.verdict.passed ? STATUS_OK : STATUS_UNVERIFIED;
}

int program_main(int argc, char **argv) {
    Request request;
    Job job = request_read(&request, argc, argv);
    check_outputs(&job, &request);
    job_exit(&job, request.plan_only ? describe(&job, &request) : run(&job, &request));
}
