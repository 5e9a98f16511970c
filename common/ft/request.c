#include "ft/request.h"

#include "base/integers.h"
#include "ft/flags.h"
#include "machine/files.h"

#include <limits.h>
#include <string.h>

enum { DEFAULT_CLASS = 2, DEFAULT_ITERATIONS = 6, LONGEST_AXIS = 1 << 17 };
#define GENERATOR_PERIOD (INT64_C(1) << 44)

static const Option declared[] = {
#define OPTION(...) OPTION_ROW(FtOptions, __VA_ARGS__)
#include "ft/options.def"
#undef OPTION
};

static bool read_grid(const char *text, Grid *grid, Error *error) {
    if (!read_product(text, AXES, grid->n))
        return fail(error, FTB_BAD_SIZE,
                    "--grid takes three sizes from 1 to %d, as in 96x60x45, not '%s'", INT_MAX,
                    text);
    if (grid->n[X] * grid->n[Y] > GENERATOR_PERIOD / grid->n[Z])
        return fail(error, FTB_BAD_SIZE,
                    "--grid %s has more than 2^44 elements; choose a smaller one", text);
    return true;
}

static bool choose_problem(Request *request, Error *error) {
    const FtOptions *given = &request->given;
    const NasClass *named = &nas_classes[given_or(given->class, DEFAULT_CLASS)];
    request->grid = named->grid;
    if (given->grid && !read_grid(given->grid, &request->grid, error))
        return false;
    request->nas_class = nas_class_of(request->grid);
    if (given->class != UNSET && request->nas_class != named)
        return fail(error, FTB_BAD_OPTION, "--class %s contradicts --grid %s; keep one",
                    named->name, given->grid);
    request->iterations =
        given_or(given->iterations,
                 request->nas_class ? request->nas_class->iterations : DEFAULT_ITERATIONS);
    return true;
}

static bool check_distinct_files(const Request *request, Error *error) {
    const char *const names[] = {"--json", "--dump", "--wisdom", "--trace"};
    const char *const paths[] = {request->job.json, request->given.dump,
                                 ftb_options_get(request->options, "wisdom"), request->given.trace};
    for (int i = 1; i < COUNT_OF(paths); i++) {
        if (paths[i] && strcmp(paths[i], "-") == 0)
            return fail(error, FTB_BAD_OPTION, "%s needs a file; only --json takes -", names[i]);
        for (int j = 0; j < i; j++)
            if (paths[i] && paths[j] && same_file(paths[i], paths[j]))
                return fail(error, FTB_BAD_OPTION,
                            "%s and %s both name '%s'; give each its own file", names[j], names[i],
                            paths[i]);
    }
    return true;
}

static bool check_combination(Request *request, Error *error) {
    const FtOptions *given = &request->given;
    if (given->ranks != UNSET && !given->plan)
        return fail(error, FTB_BAD_OPTION,
                    "--ranks goes with --plan; a run takes its ranks from the launcher");
    const int64_t *n = request->grid.n;
    if (!given->plan && max64(n[X], max64(n[Y], n[Z])) > LONGEST_AXIS)
        return fail(error, FTB_BAD_SIZE,
                    "--grid has an axis over the limit of %d points, past which the direct sums "
                    "that verify a run take too long; shorten it",
                    LONGEST_AXIS);
    if (given->plan && (given->dump || given->trace))
        return fail(error, FTB_BAD_OPTION,
                    "--plan runs nothing for --dump or --trace to write; keep one");
    if (given->turns && (given->trace || given->repeat > 1))
        return fail(error, FTB_BAD_OPTION, "--turns does not go with %s; keep one",
                    given->trace ? "--trace" : "--repeat, since the jobs agree on that");
    return (!given->turns || seat_read(&request->seat, given->turns, error)) &&
           check_distinct_files(request, error);
}

/* The library would choose what is fastest, where a benchmark must stay what it is called. */
static void keep_benchmark_defaults(ftb_options *options) {
    if (!ftb_options_get(options, "direct"))
        ftb_options_set(options, "direct", "off");
    if (!ftb_options_get(options, "algorithm"))
        ftb_options_set(options, "algorithm",
                        ftb_options_get(options, "planes") ? "chunks" : "slabs");
}

static bool describe(Request *request, int ranks, Error *error) {
    solver_adjust_request(request, ranks, error);
    keep_benchmark_defaults(request->options);
    return library_succeeded(ftb_describe(&request->info, request->grid.n, ranks, request->options),
                             request->options, error);
}

static bool set_library_option(void *options, const char *name, const char *value, Error *error) {
    return library_succeeded(ftb_options_set(options, name, value), options, error);
}

/* 0 leaves them to --procs. */
static int ranks_to_describe(const Request *request, const Job *job) {
    if (!request->given.plan)
        return job->size;
    return (int)given_or(request->given.ranks,
                         ftb_options_get(request->options, "procs") ? 0 : job->size);
}

/* `line` and `library` get the tables that were used. */
static bool parse(Request *request, CommandLine *line, LibraryFlags *library, int argc, char **argv,
                  Error *error) {
    *request = (Request){.options = ftb_options_create(FTB_VERSION)};
    *library =
        (LibraryFlags){.at = ftb_option_at, .set = set_library_option, .state = request->options};
    *line = (CommandLine){
        .own = {.options = declared, .count = COUNT_OF(declared), .values = &request->given},
        .shared = job_option_table(&request->job),
        .library = library};
    return command_line_parse(line, argc, argv, error) && choose_problem(request, error) &&
           check_combination(request, error) && describe(request, 0, error);
}

bool request_read_plan(Request *request, const Job *job, int argc, char **argv, Error *error) {
    CommandLine line;
    LibraryFlags library;
    return parse(request, &line, &library, argc, argv, error) &&
           describe(request, ranks_to_describe(request, job), error) && error->status == FTB_OK;
}

Job request_read(Request *request, int argc, char **argv) {
    CommandLine line;
    LibraryFlags library;
    Error error = {0};
    parse(request, &line, &library, argc, argv, &error);
    bool runs = !request->given.plan && !request->given.plans && !request->job.help &&
                !request->job.version;
    ThreadUse threads = request->info.progress_thread ? THREADS_CALL_IN_TURN
                        : request->info.threads > 1   ? THREADS_COMPUTE
                                                      : NO_THREADS;
    Job job = job_start(&argc, &argv, runs, threads, &error);
    job_answer_questions(&job, &request->job,
                         "The NAS FT benchmark. Start it with your launcher, as in\n  mpirun -np 4 "
                         "ft-mpi --class C --algorithm slabs",
                         &line);
    describe(request, ranks_to_describe(request, &job), &error);
    job_require(&job, &error);
    return job;
}

bool request_is_standard(const Request *request) {
    return request->nas_class && request->iterations == request->nas_class->iterations &&
           request->info.element_bytes == sizeof(Complex) && !request->given.imbalance &&
           !request->info.pipeline && !request->seat.jobs;
}
