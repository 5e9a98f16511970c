/* What the user asked of an FT program. */
#ifndef FTBENCH_REQUEST_H
#define FTBENCH_REQUEST_H

#include "algorithm/round.h"
#include "base/text.h"
#include "engine/choice.h"
#include "job/job.h"

enum { AUTOMATIC_ALGORITHM = PENCILS + 1 };

typedef struct {
    JobOptions job;
    Grid grid;
    const NasClass *nas_class; /* NULL for other grids */
    int64_t iterations, repeat;
    /* These are UNSET where the user said nothing. */
    int algorithm; /* an Algorithm, or AUTOMATIC_ALGORITHM */
    int64_t batch, pad, poll, window;
    int stream;
    int process_rows;
    int engine, vector_width; /* an EngineKind; 0 to 2 for 128 to 512 bits */

    int64_t tune_seconds;
    bool frugal;       /* the tuner has no room for a third array */
    bool foreign;      /* another library transforms: our plan says nothing of it */
    int64_t imbalance; /* percent */
    int direct, overlap;
    int64_t node_size, threads;
    int element_bytes;
    const char *wisdom, *dump, *trace, *scratch;
    const char *plans;
    bool plan_only;
    int64_t plan_ranks;
} Request;

/* Parses the command line and starts the job. Ends it on a bad request, --help or --version. */
Job request_read(Request *request, int argc, char **argv);

/* The settings of one way to run the request. */
typedef struct {
    PlanSettings plan;
    SendSettings send;
    EngineChoice engine;
} Variant;

/* Fills in the defaults. */
Variant request_variant(const Request *request, int ranks);

/* The options that fix what --algorithm auto would choose. The caller frees the text. */
Text variant_flags(Variant variant);

/* Provided by the solver: refuses what it cannot do, and fills in what it always does. */
void solver_check_request(Request *request, Error *error);

/* Whether the run is the NAS benchmark as specified. */
bool request_is_standard(const Request *request);

static inline const char *precision_name(const Request *request) {
    return request->element_bytes == sizeof(Complex) ? "double" : "single";
}

const char *algorithm_name(Algorithm algorithm);

#endif
