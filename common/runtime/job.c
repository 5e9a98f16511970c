#include "runtime/job.h"

#include "base/integers.h"
#include "base/scramble.h"
#include "build_info.h"
#include "runtime/allocate.h"
#include "runtime/launch.h"
#include "runtime/lock_watch.h"
#include "transport/agreement.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const Option declared[] = {
#define OPTION(...) OPTION_ROW(JobOptions, __VA_ARGS__)
#include "runtime/options.def"
#undef OPTION
};

OptionTable job_option_table(JobOptions *options) {
    return (OptionTable){.options = declared, .count = COUNT_OF(declared), .values = options};
}

static Transport *start_runtime(int *argc, char ***argv, ThreadUse threads, Error *error) {
    runtime.start(argc, argv, threads, error);
    Error failure = {0};
    Transport *transport = runtime.open(&failure);
    if (transport)
        return transport;
    error_print(&failure);
    runtime.stop(STATUS_RUNTIME);
    exit(STATUS_RUNTIME);
}

Job job_start(int *argc, char ***argv, bool needed, ThreadUse threads, Error *error) {
    Job job = {.size = 1, .nodes = 1, .node_ranks = 1};
    bool launched = runtime.launched ? runtime.launched() : started_by_process_manager();
    if ((needed && error->status == FTB_OK) || launched) {
        job.transport = start_runtime(argc, argv, threads, error);
        job.rank = job.transport->rank;
        job.size = job.transport->size;
    }
    job.info = runtime.describe();
    if (needed && job.size == 1)
        check_launched_alone(job.info.library, error);
    signal(SIGXFSZ, SIG_IGN); /* so that a file-size limit is an error that we can undo */
    job_require(&job, error);
    return job;
}

static void require_alike(const Job *job, const char *usage, const CommandLine *line) {
    if (!job->transport)
        return;
    Error error = {0};
    int64_t program[] = {(int64_t)hash_text(usage), (int64_t)hash_text(job->info.name),
                         (int64_t)hash_text(BUILD_VERSION)};
    if (first_difference(job->transport, program, COUNT_OF(program)) >= 0)
        fail(&error, FTB_RANKS_DISAGREE,
             "the ranks run different programs or versions; start the same one on all");
    int option = first_difference(job->transport, line->digests, COUNT_OF(line->digests));
    if (option >= 0 && error.status == FTB_OK)
        fail(&error, FTB_RANKS_DISAGREE,
             "the ranks were started with different arguments, as for %s; give all the same",
             command_line_flag(line, option).text);
    job_require(job, &error);
}

void job_answer_questions(const Job *job, const JobOptions *options, const char *usage,
                          const CommandLine *line) {
    require_alike(job, usage, line);
    if (!options->help && !options->version)
        return;
    if (job->rank == 0 && options->help) {
        printf("%s\n\n", usage);
        command_line_print_help(line);
        printf("\nExit status: 0 verified, 1 verification failed, 2 bad request,\n"
               "3 out of resources, or an I/O or runtime failure.\n");
    } else if (job->rank == 0) {
        RuntimeInfo info = job->info;
        printf("ftbench %s, transport %s, network %s, %s\n", BUILD_VERSION, info.name, info.network,
               info.library);
    }
    job_exit(job, STATUS_OK);
}

const char *job_variable(const char *name) {
    return runtime.variable ? runtime.variable(name) : getenv(name);
}

void job_note_segment(Job *job, const char *layer, int mapped_ranks) {
    if (layer[0])
        snprintf(job->info.layer, sizeof job->info.layer, "%s", layer);
    job->mapped_ranks = mapped_ranks;
    if (job->nodes == 1) /* the library has got this far, and its card may stay idle */
        lock_watch_stop();
}

void job_exit(const Job *job, int status) {
    /* Flush everywhere first: a launcher may kill the rest as soon as one rank exits. */
    fflush(NULL);
    job_barrier(job);
    if (job->close)
        job->close(job->close_state);
    transport_release(job->transport);
    if (job->transport)
        runtime.stop(status);
    exit(status);
}

static void reduce(const Job *job, void *values, int64_t count, Reduction reduction) {
    for (int64_t done = 0; job->transport && done < count; done += MIB)
        job->transport->table->reduce(job->transport, (uint64_t *)values + done,
                                      (int)min64(MIB, count - done), reduction);
}

void job_sum(const Job *job, double *values, int64_t count) {
    reduce(job, values, count, REDUCE_SUM_DOUBLES);
}

void job_barrier(const Job *job) {
    double nothing = 0;
    job_sum(job, &nothing, 1);
}

bool job_all(const Job *job, bool holds_here) {
    double exceptions = !holds_here;
    job_sum(job, &exceptions, 1);
    return exceptions == 0;
}

/* Zeroed memory in which each rank has filled its own part, merged on all ranks. */
void *job_merge(const Job *job, int64_t total, const void *mine, int64_t offset, int64_t bytes) {
    int64_t words = ceil_div(total, sizeof(uint64_t));
    char *all = allocate(words, sizeof(uint64_t));
    memcpy(all + offset, mine, (size_t)bytes);
    reduce(job, all, words, REDUCE_OR_WORDS);
    return all;
}

void *job_gather(const Job *job, const void *mine, int64_t bytes) {
    return job_merge(job, job->size * bytes, mine, job->rank * bytes, bytes);
}

void job_broadcast(const Job *job, int root, void *data, int64_t bytes) {
    char *all = job_merge(job, bytes, data, 0, job->rank == root ? bytes : 0);
    memcpy(data, all, (size_t)bytes);
    free(all);
}

void job_require(const Job *job, const Error *error) {
    Error first = *error;
    if (job->transport ? agree(job->transport, &first) : first.status == FTB_OK)
        return;
    if (job->rank == 0)
        error_print(&first);
    job_exit(job, exit_status_of(&first));
}

Spread job_spread(const Job *job, double value) {
    double *values = job_gather(job, &value, sizeof value);
    Spread spread = {values[0], 0, values[0]};
    for (int rank = 0; rank < job->size; rank++) {
        spread.min = fmin(spread.min, values[rank]);
        spread.max = fmax(spread.max, values[rank]);
        spread.mean += values[rank] / job->size;
    }
    free(values);
    if (isnan(spread.mean))
        return (Spread){NAN, NAN, NAN};
    spread.mean = fmin(fmax(spread.mean, spread.min), spread.max); /* rounding may stray */
    return spread;
}
