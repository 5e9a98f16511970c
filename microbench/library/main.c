/* Times a forward and a backward transform with libftbench and with its peers, in interleaved
 * rounds, and prints a line of JSON for each. `ftbench library` starts it. */
#include "trial.h"

#include "base/integers.h"
#include "machine/host.h"
#include "runtime/allocate.h"
#include "runtime/command_line.h"
#include "runtime/json.h"
#include "runtime/status.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_ROUNDS = 1000, MOST_ENTRIES = 32, MOST_PAD = 64 };

typedef struct {
#define OPTION OPTION_FIELD
#include "options.def"
#undef OPTION
} Request;

static const Option declared[] = {
#define OPTION(...) OPTION_ROW(Request, __VA_ARGS__)
#include "options.def"
#undef OPTION
};

typedef struct {
    Contender *contender;
    const char *library;
    double plan_seconds, error;
    int64_t memory_bytes; /* beside the field and the spectrum */
    double seconds[MOST_ROUNDS];
} Entry;

static Contender *contender_named(const char *word, const Problem *problem, int way, Entry *entry,
                                  Error *error) {
    size_t length = strcspn(word, ",");
    int index = word_index("ftbench|fftw-mpi|drop-in|heffte", word, (int)length);
    if (index < 0) {
        fail(error, FTB_BAD_OPTION,
             "--contenders takes ftbench, fftw-mpi, drop-in and heffte, not '%s'", word);
        return NULL;
    }
    entry->library = (const char *[]){"ftbench", "fftw-mpi", "drop-in", "heffte"}[index];
    if (index == 0)
        return way ? NULL : ftbench_contender(problem, word + length, error);
    return index == 3 ? heffte_contender(problem, way)
                      : fftw_mpi_contender(problem, way, index == 2, error);
}

/* A page that ranks share counts in part for each. */
static int64_t own_share_of_memory(void) {
    char kib[32] = "";
    read_line_after("/proc/self/smaps_rollup", "Pss:", kib, sizeof kib);
    return strtoll(kib, NULL, 10) * KIB;
}

/* Some libraries plan and allocate in their first transform. */
static bool enter(Entry *entry, const char *word, const Problem *problem, int way, Error *error) {
    int64_t before = own_share_of_memory();
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    Contender *contender = entry->contender = contender_named(word, problem, way, entry, error);
    entry->plan_seconds = MPI_Wtime() - start;
    if (!contender)
        return false;
    int fits = contender->field.stride[Y] <= (problem->grid.n[X] + MOST_PAD) * problem->components;
    if (!fits)
        return fail(error, FTB_BAD_OPTION, "the arrays have room for a pad of up to %d", MOST_PAD);
    entry->error = error_of_pair(problem, contender);
    entry->memory_bytes = own_share_of_memory() - before;
    MPI_Allreduce(MPI_IN_PLACE, &entry->memory_bytes, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &contender->bytes_sent, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return true;
}

static void print_entry(const Entry *entry, int64_t bytes_sent, int64_t rounds) {
    Text json = {0};
    json_open(&json, NULL, '{');
    json_string(&json, "library", entry->library);
    json_string(&json, "setting", entry->contender->setting);
    json_string(&json, "vectors", entry->contender->vectors);
    json_number(&json, "plan_seconds", entry->plan_seconds);
    json_number(&json, "error", entry->error);
    json_integer(&json, "memory_bytes", entry->memory_bytes);
    json_integer(&json, "bytes_sent", bytes_sent);
    json_numbers(&json, "seconds", entry->seconds, rounds);
    json_close(&json, '}');
    puts(json.text);
    free(json.text);
}

/* For slabs on either side, whoever cuts them, and for bricks. */
static void allocate_arrays(Problem *problem) {
    const int64_t *n = problem->grid.n;
    int64_t width = width_of(problem);
    int64_t ranks = problem->ranks;
    int64_t points = dimensions_of(problem) == 2
                         ? max64((width + MOST_PAD) * ceil_div(n[Y], ranks),
                                 (ceil_div(width, ranks) + MOST_PAD) * n[Y])
                         : (width + MOST_PAD) *
                               max64(n[Y] * ceil_div(n[Z], ranks), n[Z] * ceil_div(n[Y], ranks));
    int64_t elements = max64(points * problem->components,
                             max64(box_for(problem, false).elements / (1 + problem->real),
                                   box_for(problem, true).elements));
    problem->field = allocate(elements + 1, 2 * sizeof(double));
    problem->spectrum = allocate(elements + 1, 2 * sizeof(double));
}

static void race(const Request *request, Problem *problem, Error *error) {
    allocate_arrays(problem);
    Entry *entries = allocate(MOST_ENTRIES, sizeof *entries);
    int64_t bytes_sent[MOST_ENTRIES];
    int count = 0;
    char *list = strdup(request->contenders);
    for (char *rest = list, *word; error->status == FTB_OK && (word = strsep(&rest, " "));)
        for (int way = 0;
             *word && count < MOST_ENTRIES && enter(&entries[count], word, problem, way, error);
             way++) {
            bytes_sent[count] = entries[count].contender->bytes_sent;
            count++;
        }
    for (int round = 0; error->status == FTB_OK && round < request->rounds; round++)
        for (int i = 0; i < count; i++) {
            Entry *entry = &entries[(i + round) % count];
            entry->seconds[round] = seconds_of_pair(problem, entry->contender);
        }
    for (int i = 0; i < count; i++) {
        if (error->status == FTB_OK && problem->rank == 0)
            print_entry(&entries[i], bytes_sent[i], request->rounds);
        entries[i].contender->destroy(entries[i].contender);
    }
    free(list);
    free(entries);
    free(problem->field);
    free(problem->spectrum);
}

int main(int argc, char **argv) {
    int threads = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
    Problem problem = {0};
    MPI_Comm_rank(MPI_COMM_WORLD, &problem.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &problem.ranks);
    Request request;
    CommandLine line = {
        .own = {.options = declared, .count = COUNT_OF(declared), .values = &request}};
    Error error = {0};
    if (command_line_parse(&line, argc, argv, &error) &&
        !read_product(request.grid, AXES, problem.grid.n))
        fail(&error, FTB_BAD_OPTION, "--grid takes three sizes, as in 64x64x64, not '%s'",
             request.grid);
    if (error.status == FTB_OK && request.help && problem.rank == 0) {
        printf("Times a pair of transforms with libftbench and its peers.\n");
        command_line_print_help(&line);
    }
    if (error.status == FTB_OK && !request.help) {
        problem.real = request.type == word_index(declared[1].values, "real", 4);
        problem.arrangement = (Arrangement)request.layout;
        problem.kind = (LineKind)request.kind;
        problem.components = (int)request.components;
        problem.threads = (int)request.threads;
        if (problem.kind != FOURIER && !problem.real)
            fail(&error, FTB_BAD_OPTION, "--kind other than dft needs --type real");
        else if (problem.kind == UNTOUCHED &&
                 (dimensions_of(&problem) != 2 || problem.arrangement != TRANSPOSED))
            fail(&error, FTB_BAD_OPTION,
                 "--kind none needs a grid NXxNYx1, and --layout transposed");
        else
            race(&request, &problem, &error);
    }
    if (error.status != FTB_OK && problem.rank == 0)
        error_print(&error);
    MPI_Finalize();
    return error.status == FTB_OK ? STATUS_OK : exit_status_of(&error);
}
