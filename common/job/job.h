/* The ranks of a run, and the untimed collectives that keep them in agreement. */
#ifndef FTBENCH_JOB_H
#define FTBENCH_JOB_H

#include "base/options.h"
#include "transport.h"

enum { MOST_RANKS = 1 << 22 }; /* that a plan may be asked about */

typedef struct {
    Transport *transport; /* NULL if this process only answers a question, such as --help */
    int rank, size;
    int nodes;
    int *node_of; /* by rank */
    int node_rank, node_ranks;
    int cpus;               /* that this rank may use */
    bool bound;             /* no two ranks of a node share a CPU */
    bool shared_cores;      /* some do share a core, as its hardware threads */
    bool *variable_differs; /* see variables.h; NULL until the job is placed */
    bool oversubscribed;    /* some node has more threads than CPUs to run them */
} Job;

/* The options that every program has. */
typedef struct {
    const char *json;
    int bind;
    bool help, version;
} JobOptions;

enum { JOB_OPTION_COUNT = 4 };
OptionTable job_option_table(JobOptions *options, Option storage[JOB_OPTION_COUNT]);

/* Starts the transport if the job is `needed` or was launched, and ends it if `error` is set. */
Job job_start(int *argc, char ***argv, bool needed, bool threads, Error *error);

/* Ends the job if --help or --version was given. */
void job_answer_questions(const Job *job, const JobOptions *options, const char *usage,
                          const OptionTable *tables, int table_count);

/* The rest are collective. */

/* Finds which ranks share a node, binds them if asked, and warns of what would spoil times. */
void job_place(Job *job, bool bind, int threads);

/* If any rank has an error, the first such rank prints it and all exit with its status. */
void job_require(const Job *job, const Error *error);
__attribute__((noreturn)) void job_exit(const Job *job, int status);

void job_barrier(const Job *job);
bool job_all(const Job *job, bool holds_here);
void job_sum(const Job *job, double *values, int64_t count);
void job_broadcast(const Job *job, int root, void *data, int64_t bytes);
/* Every rank's `bytes` in rank order. The caller frees the result. */
void *job_gather(const Job *job, const void *mine, int64_t bytes);
/* The same for parts of any length. Each rank's lies at its `offset`, among `total` bytes. */
void *job_merge(const Job *job, int64_t total, const void *mine, int64_t offset, int64_t bytes);

typedef struct {
    double min, mean, max;
} Spread;

/* A NaN on any rank makes all three NaN. */
Spread job_spread(const Job *job, double value);

#endif
