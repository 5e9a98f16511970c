/* The ranks of a run, and the untimed collectives that keep them in agreement. */
#ifndef FTBENCH_JOB_H
#define FTBENCH_JOB_H

#include "runtime/command_line.h"
#include "runtime/runtime.h"
#include "runtime/status.h"

enum { MOST_RANKS = 1 << 22 }; /* that a plan may be asked about */

typedef struct {
    Transport *transport; /* NULL if this process only answers a question, such as --help */
    RuntimeInfo info;
    int rank, size;
    int nodes;
    int *node_of; /* by rank */
    int node_rank, node_ranks;
    int mapped_ranks;       /* whose segments this rank could reach by loads and stores */
    int cpus;               /* that this rank may use */
    bool bound;             /* no two ranks of a node share a CPU */
    bool shared_cores;      /* some do share a core, as its hardware threads */
    bool *variable_differs; /* see variables.h; NULL until the job is placed */
    bool spare_cpu;         /* every rank has a CPU more than its threads need */
    bool oversubscribed;    /* some node has more threads than CPUs to run them */
    /* Collective. What must be closed before the runtime stops, however the job ends. */
    void (*close)(void *state);
    void *close_state;
} Job;

typedef struct {
#define OPTION OPTION_FIELD
#include "runtime/options.def"
#undef OPTION
} JobOptions;

OptionTable job_option_table(JobOptions *options);

/* Starts the runtime if the job is `needed` or was launched, and ends it if `error` is set. */
Job job_start(int *argc, char ***argv, bool needed, ThreadUse threads, Error *error);

/* Ends the job if its ranks have different command lines, or --help or --version was given. */
void job_answer_questions(const Job *job, const JobOptions *options, const char *usage,
                          const CommandLine *line);

/* As the communication library reads it. */
const char *job_variable(const char *name);

/* Takes note of what only a segment's allocation reveals. `layer` may be "". */
void job_note_segment(Job *job, const char *layer, int mapped_ranks);

/* The rest are collective. */

/* Finds which ranks share a node, binds them if asked, and warns of what would spoil times. */
void job_place(Job *job, bool bind, int threads);

/* If any rank has an error, that of the first such rank is printed, and all exit with its status.
 */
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
