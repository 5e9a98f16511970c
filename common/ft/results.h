/* What a run found, and the two forms it is given in: a record, and a report for people. */
#ifndef FTBENCH_RESULTS_H
#define FTBENCH_RESULTS_H

#include "ft/solver.h"
#include "nas/verify.h"
#include "runtime/disturbance.h"
#include "runtime/fabric.h"
#include "runtime/json.h"

typedef enum { ROUTE_MESSAGE, ROUTE_DIRECT, ROUTE_OWN, ROUTES } Route;

/* The rank that computed longest. */
typedef struct {
    int rank;
    double ratio; /* of its computing time to the median of the others' */
} SlowestRank;

/* What the fullest node had free as the job started, so that the tool knows how many jobs fit. */
typedef struct {
    int64_t memory_bytes, shared_bytes;
} Room;

typedef struct {
    int64_t count;    /* that were timed */
    int64_t repeated; /* for being disturbed */
    double cpu_share_asleep;
} TurnsTaken;

typedef struct {
    Setup setup;
    Room room;
    TurnsTaken turns;
    int64_t repetitions; /* fewer than asked for, if one failed */
    double *seconds;     /* the slowest rank's, per repetition */
    Sample *samples;     /* of the last repetition */
    Verdict verdict;
    double tolerance;
    Spread phases[PHASES]; /* per repetition */
    int64_t bytes[ROUTES]; /* per repetition, over all ranks */
    int64_t bytes_between_nodes;
    ftb_bus_traffic bus_bytes;
    Fabric fabric;
    Disturbance disturbance;
    SlowestRank slowest;
    int64_t peak_rss_bytes, huge_page_bytes;
} Results;

typedef struct {
    const char *key, *label;
} PhaseName;

extern const PhaseName phase_names[PHASES];

/* Of all ranks, in a repetition. */
static inline ftb_bus_traffic planned_bus_bytes(const Request *request, const ftb_info *info) {
    return (ftb_bus_traffic){info->bus_bytes[0][0] + request->iterations * info->bus_bytes[1][0],
                             info->bus_bytes[0][1] + request->iterations * info->bus_bytes[1][1]};
}

void record_run(Text *json, const Job *job, const Request *request, const Results *results);
void record_plan(Text *json, const Job *job, const Request *request);
void report_run(const Job *job, const Request *request, const Results *results);
void report_plan(const Job *job, const Request *request);

#endif
