#include "ft/request.h"

#include "algorithm/threads.h"
#include "base/files.h"

#include <limits.h>
#include <string.h>

enum { DEFAULT_ITERATIONS = 6, DEFAULT_TUNE_SECONDS = 10, MOST_REPEATS = 1000000 };
enum { LONGEST_AXIS = 1 << 17 };
/* The generator's period. With the limit on --pad, it also keeps byte counts inside 63 bits. */
#define MOST_ELEMENTS (INT64_C(1) << 44)

/* Reads "AxBx..." with exactly `count` factors, each from 1 to INT_MAX. */
static bool read_product(const char *text, int count, int64_t *factors) {
    for (int i = 0; i < count; i++) {
        if (!read_digits(&text, &factors[i]) || factors[i] < 1 || factors[i] > INT_MAX)
            return false;
        if (i + 1 < count && *text != 'x' && *text != 'X')
            return false;
        text += i + 1 < count;
    }
    return *text == '\0';
}

static bool read_grid(const char *text, Grid *grid, Error *error) {
    if (!read_product(text, AXES, grid->n))
        return fail(error, STATUS_BAD_REQUEST,
                    "--grid takes three sizes from 1 to %d, as in 96x60x45, not '%s'", INT_MAX,
                    text);
    if (grid->n[X] * grid->n[Y] > MOST_ELEMENTS / grid->n[Z])
        return fail(error, STATUS_BAD_REQUEST,
                    "--grid %s has more than 2^44 elements; choose a smaller one", text);
    return true;
}

static bool choose_problem(Request *request, int class_index, const char *grid, Error *error) {
    const NasClass *named = class_index == UNSET ? NULL : &nas_classes[class_index];
    if (grid && !read_grid(grid, &request->grid, error))
        return false;
    if (grid && named && nas_class_of(request->grid) != named)
        return fail(error, STATUS_BAD_REQUEST, "--class %s contradicts --grid %s; keep one",
                    named->name, grid);
    if (!grid)
        request->grid = (named ? named : &nas_classes[word_index(NAS_CLASS_NAMES, "A", 1)])->grid;
    request->nas_class = nas_class_of(request->grid);
    if (request->iterations == UNSET)
        request->iterations =
            request->nas_class ? request->nas_class->iterations : DEFAULT_ITERATIONS;
    return true;
}

static bool check_distinct_files(const Request *request, Error *error) {
    const char *const names[] = {"--json", "--dump", "--wisdom", "--trace"};
    const char *const paths[] = {request->job.json, request->dump, request->wisdom, request->trace};
    for (int i = 1; i < COUNT_OF(paths); i++) {
        if (paths[i] && strcmp(paths[i], "-") == 0)
            return fail(error, STATUS_BAD_REQUEST, "%s needs a file; only --json takes -",
                        names[i]);
        for (int j = 0; j < i; j++)
            if (paths[i] && paths[j] && same_file(paths[i], paths[j]))
                return fail(error, STATUS_BAD_REQUEST,
                            "%s and %s both name '%s'; give each its own file", names[j], names[i],
                            paths[i]);
    }
    return true;
}

static bool check_combination(const Request *request, Error *error) {
    if (request->plan_ranks != UNSET && !request->plan_only)
        return fail(error, STATUS_BAD_REQUEST,
                    "--ranks goes with --plan; a run takes its ranks from the launcher");
    const int64_t *n = request->grid.n;
    if (!request->plan_only && max64(n[X], max64(n[Y], n[Z])) > LONGEST_AXIS)
        return fail(error, STATUS_BAD_REQUEST,
                    "--grid has an axis over the limit of %d points, past which the direct sums "
                    "that verify a run take too long; shorten it",
                    LONGEST_AXIS);
    if (request->plan_only && (request->dump || request->trace))
        return fail(error, STATUS_BAD_REQUEST,
                    "--plan runs nothing for --dump or --trace to write; keep one");
    if (request->scratch && request->algorithm == AUTOMATIC_ALGORITHM)
        return fail(error, STATUS_BAD_REQUEST,
                    "--algorithm auto would only tune the disk under --scratch; keep one");
    if (request->scratch && !transport_describe(NULL).adopts_memory)
        return fail(error, STATUS_BAD_REQUEST,
                    "this transport must allocate its own memory; use ft-mpi for --scratch");
    if (request->batch != UNSET && request->algorithm == EXCHANGE)
        return fail(error, STATUS_BAD_REQUEST,
                    "--batch does not apply to exchange, which sends whole blocks; keep one");
    if (request->tune_seconds != UNSET && request->algorithm != AUTOMATIC_ALGORITHM)
        return fail(error, STATUS_BAD_REQUEST, "--tune-seconds goes with --algorithm auto");
    if (request->vector_width != UNSET && request->engine == ENGINE_FFTW)
        return fail(error, STATUS_BAD_REQUEST, "--vector-width goes with --engine vector");
    return check_distinct_files(request, error);
}

static bool check_capabilities(const Request *request, Error *error) {
    if (request->vector_width != UNSET && 128 << request->vector_width > widest_vector_bits())
        return fail(error, STATUS_BAD_REQUEST,
                    "this CPU's vectors have at most %d bits; lower --vector-width",
                    widest_vector_bits());
    if (request->threads > 1 && !threads_are_built())
        return fail(error, STATUS_BAD_REQUEST,
                    "--threads needs a compiler with OpenMP; see make info");
    if (request->element_bytes != sizeof(Complex) && !single_precision_is_built())
        return fail(error, STATUS_BAD_REQUEST,
                    "--precision single needs FFTW's libfftw3f; see make info");
    return true;
}

/* What is read as it stands, and interpreted afterwards. */
typedef struct {
    int class_index, precision;
    const char *grid, *procs;
} Words;

enum { MOST_FT_OPTIONS = 32 };

static OptionTable option_table(Request *request, Words *words, Option storage[MOST_FT_OPTIONS]) {
    const Option options[] = {
        {"--class", NAS_CLASS_NAMES, "a NAS class (default A)", .choice = &words->class_index},
        {"--grid", "NXxNYxNZ", "any other grid, such as 96x60x45", .text = &words->grid},
        {"--iterations", "N", "default: the class's, or 6", .number = &request->iterations, 1,
         MOST_REPEATS},
        {"--algorithm", "exchange|slabs|pencils|auto",
         "default slabs; auto tunes what you leave open", .choice = &request->algorithm},
        {"--tune-seconds", "N", "the time that auto may take (default 10)",
         .number = &request->tune_seconds, 1, 86400},
        {"--batch", "N", "rows in a message, from pencils (1) up to slabs",
         .number = &request->batch, 1, WHOLE_SHARE - 1},
        {"--procs", "RxC", "the process grid (default 1xP, until ranks outnumber planes)",
         .text = &words->procs},
        {"--engine", "fftw|vector", "default vector, which leaves other lengths than 2^n to FFTW",
         .choice = &request->engine},
        {"--vector-width", "128|256|512", "bits (default: the CPU's widest)",
         .choice = &request->vector_width},
        {"--stream", "off|on", "store rows past the cache (default: with FFTW or 512 bits)",
         .choice = &request->stream},
        {"--precision", "single|double", "default double; single is non-standard",
         .choice = &words->precision},
        {"--threads", "N", "OpenMP threads in each rank (default 1)", .number = &request->threads,
         1, 1024},
        {"--repeat", "N", "timed repetitions, each verified (default 1)",
         .number = &request->repeat, 1, MOST_REPEATS},
        {"--direct", "off|on", "store straight into peers on the node (default off)",
         .choice = &request->direct},
        {"--overlap", "off|on", "off: deliver each message before computing on (default on)",
         .choice = &request->overlap},
        {"--pad", "N", "elements after each row (default: to an odd multiple of 128 B)",
         .number = &request->pad, 0, 1024},
        {"--poll", "N",
         "messages or blocks between progress calls; 0: none (default 4; pencils 128)",
         .number = &request->poll, 0, INT_MAX},
        {"--window", "N", "most messages in flight (default: two planes' worth)",
         .number = &request->window, 1, 1 << 20},
        {"--node-size", "N", "let only runs of N ranks store into each other",
         .number = &request->node_size, 1, INT_MAX},
        {"--wisdom", "FILE", "read and update FFTW plans", .text = &request->wisdom},
        {"--dump", "FILE.npy", "write the last field as a NumPy array (nz, ny, nx)",
         .text = &request->dump},
        {"--trace", "FILE", "write each rank's phases as a Chrome trace", .text = &request->trace},
        {"--scratch", "DIR", "keep the arrays in files there (ft-mpi only)",
         .text = &request->scratch},
        {"--imbalance", "PERCENT", "make the last rank compute that much longer",
         .number = &request->imbalance, 0, 1000},
        {"--plan", NULL, "describe the run, and allocate nothing", .flag = &request->plan_only},
        {"--ranks", "P", "with --plan: describe it on P ranks", .number = &request->plan_ranks, 1,
         MOST_RANKS},
        {"--plans", "FILE", "a --plan for each line of arguments, apart by tabs",
         .text = &request->plans},
    };
    _Static_assert(COUNT_OF(options) <= MOST_FT_OPTIONS, "enlarge the storage");
    memcpy(storage, options, sizeof options);
    return (OptionTable){storage, COUNT_OF(options)};
}

static void interpret(Request *request, const Words *words, Error *error) {
    request->element_bytes = 2 * (int)(words->precision ? sizeof(double) : sizeof(float));
    if (choose_problem(request, words->class_index, words->grid, error) &&
        check_combination(request, error) && check_capabilities(request, error))
        solver_check_request(request, error);
    if (request->tune_seconds == UNSET)
        request->tune_seconds = DEFAULT_TUNE_SECONDS;
}

/* Needs the job's size, so it comes last. */
static void choose_process_grid(Request *request, const char *text, const Job *job) {
    Error error = {0};
    int64_t sides[2] = {0, 0};
    bool valid = read_product(text, 2, sides) && sides[0] * sides[1] <= MOST_RANKS;
    if (valid && request->plan_only && request->plan_ranks == UNSET)
        request->plan_ranks = sides[0] * sides[1];
    int64_t ranks = request->plan_only ? request->plan_ranks : job->size;
    if (!valid)
        fail(&error, STATUS_BAD_REQUEST,
             "--procs takes two sizes, as in 4x8, of up to %d ranks in all, not '%s'", MOST_RANKS,
             text);
    else if (sides[0] * sides[1] != ranks)
        fail(&error, STATUS_BAD_REQUEST, "--procs %s needs %d ranks, and there are %d; change one",
             text, (int)(sides[0] * sides[1]), (int)ranks);
    job_require(job, &error);
    request->process_rows = (int)sides[0];
}

Job request_read(Request *request, int argc, char **argv) {
    *request = (Request){.iterations = UNSET,
                         .repeat = 1,
                         .algorithm = UNSET,
                         .pad = UNSET,
                         .poll = UNSET,
                         .window = UNSET,
                         .overlap = true,
                         .threads = 1,
                         .batch = UNSET,
                         .process_rows = UNSET,
                         .stream = UNSET,
                         .engine = UNSET,
                         .vector_width = UNSET,
                         .tune_seconds = UNSET,
                         .plan_ranks = UNSET};
    Words words = {.class_index = UNSET, .precision = 1};
    Option own[MOST_FT_OPTIONS];
    Option shared[JOB_OPTION_COUNT];
    const OptionTable tables[] = {option_table(request, &words, own),
                                  job_option_table(&request->job, shared)};
    Error error = {0};
    if (options_parse(tables, COUNT_OF(tables), argc, argv, &error))
        interpret(request, &words, &error);
    bool runs =
        !request->plan_only && !request->plans && !request->job.help && !request->job.version;
    Job job = job_start(&argc, &argv, runs, request->threads > 1, &error);
    job_answer_questions(&job, &request->job,
                         "The NAS FT benchmark. Start it with your launcher, as in\n  mpirun -np 4 "
                         "ft-mpi --class C --algorithm slabs",
                         tables, COUNT_OF(tables));
    if (words.procs)
        choose_process_grid(request, words.procs, &job);
    return job;
}

bool request_is_standard(const Request *request) {
    return request->nas_class && request->iterations == request->nas_class->iterations &&
           request->element_bytes == sizeof(Complex) && !request->imbalance;
}
