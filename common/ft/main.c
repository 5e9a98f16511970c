#include "base/integers.h"
#include "ft/benchmark.h"
#include "ft/dump.h"
#include "ft/team.h"
#include "ft/trace.h"
#include "machine/memory_limits.h"
#include "runtime/interruption.h"
#include "runtime/outputs.h"
#include "runtime/record.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Before the run, so that an hour's work is not lost to a misspelt folder. */
static void check_outputs(const Job *job, const Request *request) {
    Error error = {0};
    const char *wisdom = ftb_options_get(request->options, "wisdom");
    if (job->rank == 0 && request->job.json)
        check_appendable(request->job.json, &error);
    if (job->rank == 0 && request->given.dump)
        check_output(request->given.dump, FILE_DUMP,
                     grid_elements(request->grid) * (int64_t)sizeof(Complex), &error);
    if (job->rank == 0 && request->given.trace)
        check_output(request->given.trace, FILE_TRACE, 1, &error);
    if (job->rank == 0 && wisdom && !request->given.plan)
        check_output(wisdom, FILE_WISDOM, 1, &error);
    job_require(job, &error);
}

static int describe(const Job *job, const Request *request) {
    Text json = {0};
    if (prints_report(job, &request->job))
        report_plan(job, request);
    if (job->rank == 0)
        record_plan(&json, job, request);
    records_write(job, &request->job, &json);
    return STATUS_OK;
}

static Room room_on_nodes(const Job *job) {
    return (Room){(int64_t)job_spread(job, (double)available_memory(job->node_ranks)).min,
                  (int64_t)job_spread(job, (double)free_space("/dev/shm")).min};
}

static int run(Job *job, const Request *request) {
    place_with_threads(job, request->job.bind, request->info.threads);
    Meter meter = {.slowdown =
                       job->rank == job->size - 1 ? 0.01 * (double)request->given.imbalance : 0};
    if (request->given.trace)
        trace_enable(job, &meter);
    Room room = room_on_nodes(job);
    Turns *turns =
        request->seat.jobs ? turns_join(job, request->seat, request->info.threads) : NULL;
    Solver *solver = solver_create(job, request, &meter);
    Results results = run_benchmark(job, request, solver, &meter, turns);
    results.room = room;
    Text json = {0};
    if (prints_report(job, &request->job))
        report_run(job, request, &results);
    if (job->rank == 0 && request->info.direct && job->size > 1 && results.bytes[ROUTE_DIRECT] == 0)
        fprintf(stderr,
                "ftbench: note: --direct on changed nothing, as no peer's memory was in reach\n");
    if (job->rank == 0 && !results.verdict.passed)
        fprintf(stderr, "ftbench: error: verification failed, so the times mean nothing; try "
                        "another network, library or compiler to find the fault\n");
    if (job->rank == 0)
        record_run(&json, job, request, &results);
    records_write(job, &request->job, &json);
    if (request->given.trace)
        trace_write(job, &meter, request->given.trace);
    if (request->given.dump) {
        Field field = solver_field(solver);
        dump_field(job, &field, request->given.dump);
    }
    if (turns)
        turns_leave(turns);
    return results.verdict.passed ? STATUS_OK : STATUS_UNVERIFIED;
}

/* Prints a plan, or else the reason why there is none. */
static void describe_or_refuse(const Job *job, int count, char **words) {
    Request request;
    Error error = {0};
    if (request_read_plan(&request, job, count, words, &error)) {
        check_outputs(job, &request);
        describe(job, &request);
    } else {
        Text json = {0};
        json_open(&json, NULL, '{');
        json_string(&json, "refused", error.message);
        json_close(&json, '}');
        puts(json.text);
        free(json.text);
    }
    ftb_options_destroy(request.options);
}

/* Each line has the arguments of one --plan, apart by tabs. */
static int describe_each(const Job *job, const char *path) {
    enum { MOST_WORDS = 128 };
    Error error = {0};
    char *text = job->transport ? NULL : read_file(path, 256 * MIB);
    if (job->transport)
        fail(&error, FTB_BAD_OPTION, "--plans takes no launcher; start the program alone");
    else if (!text)
        fail(&error, FTB_BAD_OPTION, "cannot read '%s': %s", path, strerror(errno));
    job_require(job, &error);
    for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));) {
        char *words[MOST_WORDS + 1] = {"ft", "--plan"};
        int count = 2;
        while (line && line[0] && count < MOST_WORDS)
            words[count++] = strsep(&line, "\t");
        if (count > 2)
            describe_or_refuse(job, count, words);
    }
    free(text);
    return STATUS_OK;
}

int program_main(int argc, char **argv) {
    Request request;
    Job job = request_read(&request, argc, argv);
    if (request.given.plans)
        job_exit(&job, describe_each(&job, request.given.plans));
    const char *const outputs[MOST_OUTPUTS] = {request.job.json, request.given.dump,
                                               request.given.trace,
                                               ftb_options_get(request.options, "wisdom")};
    remove_drafts_if_interrupted(&job, outputs);
    check_outputs(&job, &request);
    job_exit(&job, request.given.plan ? describe(&job, &request) : run(&job, &request));
}
