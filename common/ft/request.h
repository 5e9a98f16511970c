/* What the user asked of an FT program. */
#ifndef FTBENCH_REQUEST_H
#define FTBENCH_REQUEST_H

#include "ft/turns.h"
#include "nas/problem.h"
#include "runtime/job.h"

typedef struct {
#define OPTION OPTION_FIELD
#include "ft/options.def"
#undef OPTION
} FtOptions;

typedef struct {
    JobOptions job;
    FtOptions given;
    ftb_options *options; /* the library's */
    Grid grid;
    const NasClass *nas_class; /* NULL for other grids */
    int64_t iterations;
    Seat seat;
    ftb_info info; /* the transform, before any tuning */
    bool foreign;  /* another library transforms: our plan says nothing of it */
} Request;

/* Parses the command line and starts the job. Ends it on a bad request, --help or --version. */
Job request_read(Request *request, int argc, char **argv);

/* Parses the arguments of one more --plan, for a job that has started. */
bool request_read_plan(Request *request, const Job *job, int argc, char **argv, Error *error);

/* Provided by the solver: refuses what it cannot do, and sets the options that it always has.
 * `ranks` is 0 until the job has started. */
void solver_adjust_request(Request *request, int ranks, Error *error);

/* Whether the run is the NAS benchmark as specified. */
bool request_is_standard(const Request *request);

static inline const char *precision_name(const ftb_info *info) {
    return info->element_bytes == sizeof(Complex) ? "double" : "single";
}

static inline int ranks_of(const ftb_info *info) {
    return info->process_rows * info->process_columns;
}

/* What a rank keeps in memory. */
static inline int64_t resident_bytes(const Request *request, const ftb_info *info) {
    return info->memory_bytes - (request->given.scratch ? info->array_bytes : 0);
}

#endif
