#include "job/job.h"

#include "base/integers.h"
#include "base/memory.h"
#include "build_info.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

OptionTable job_option_table(JobOptions *options, Option storage[JOB_OPTION_COUNT]) {
    const Option table[JOB_OPTION_COUNT] = {
        {"--json", "FILE", "append records, one a line; - makes them all of standard output",
         .text = &options->json},
        {"--bind", "off|on", "share out each node's CPUs, if the launcher did not (default off)",
         .choice = &options->bind},
        {"--help", NULL, "print this help", .flag = &options->help},
        {"--version", NULL, "print the version and the libraries", .flag = &options->version},
    };
    memcpy(storage, table, sizeof table);
    return (OptionTable){storage, JOB_OPTION_COUNT};
}

Job job_start(int *argc, char ***argv, bool needed, bool threads, Error *error) {
    Job job = {.size = 1, .nodes = 1, .node_ranks = 1};
    if ((needed && error->status == STATUS_OK) || transport_launched()) {
        job.transport = transport_start(argc, argv, threads, error);
        job.rank = transport_rank(job.transport);
        job.size = transport_size(job.transport);
    }
    signal(SIGXFSZ, SIG_IGN); /* so that a file-size limit is an error that we can undo */
    job_require(&job, error);
    return job;
}

void job_answer_questions(const Job *job, const JobOptions *options, const char *usage,
                          const OptionTable *tables, int table_count) {
    if (!options->help && !options->version)
        return;
    if (job->rank == 0 && options->help) {
        printf("%s\n\n", usage);
        options_print_help(tables, table_count);
        printf("\nExit status: 0 verified, 1 verification failed, 2 bad request,\n"
               "3 out of resources, or an I/O or runtime failure.\n");
    } else if (job->rank == 0) {
        TransportInfo info = transport_describe(NULL);
        printf("ftbench %s, transport %s, network %s, %s\n", BUILD_VERSION, info.name, info.network,
               info.library);
    }
    job_exit(job, STATUS_OK);
}

void job_exit(const Job *job, int status) {
    /* Flush everywhere first: a launcher may kill the rest as soon as one rank exits. */
    fflush(NULL);
    job_barrier(job);
    if (job->transport)
        transport_stop(job->transport, status);
    exit(status);
}

static void reduce(const Job *job, void *values, int64_t count, Reduction reduction) {
    for (int64_t done = 0; job->transport && done < count; done += MIB)
        transport_reduce(job->transport, (uint64_t *)values + done, (int)min64(MIB, count - done),
                         reduction);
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
    if (job_all(job, error->status == STATUS_OK))
        return;
    int *statuses = job_gather(job, &error->status, sizeof error->status);
    int first = 0;
    while (statuses[first] == STATUS_OK)
        first++;
    if (job->rank == first)
        error_print(error);
    job_exit(job, statuses[first]);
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
