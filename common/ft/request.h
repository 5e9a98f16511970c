/* What the user asked of an FT program. */
#ifndef FTBENCH_REQUEST_H
#define FTBENCH_REQUEST_H

#include "algorithm/round.h"
#include "job/job.h"

typedef struct {
    JobOptions job;
    Grid grid;
    const NasClass *nas_class; /* NULL for other grids */
    int64_t iterations, repeat;
    /* These are UNSET where the user said nothing. */
    int algorithm;
    int64_t pad, poll, window;
    int direct, overlap;
    int64_t node_size, threads;
    int element_bytes;
    const char *wisdom, *dump;
    bool plan_only;
    int64_t plan_ranks;
} Request;

/* Parses the command line and starts the job. Ends it on a bad request, --help or --version. */
Job request_read(Request *request, int argc, char **argv);

/* The settings of one way to run the request. */
typedef struct {
    PlanSettings plan;
    SendSettings send;
} Variant;

/* Fills in the defaults. */
Variant request_variant(const Request *request, int ranks);

/* Whether the run is the NAS benchmark as specified. */
bool request_is_standard(const Request *request);

const char *algorithm_name(Algorithm algorithm);

#endif
