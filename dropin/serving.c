#include "serving.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/scramble.h"
#include "base/words.h"
#include "linkage.h"
#include "race.h"

#include <stdio.h>

enum { MOST_SHOWN_SIZES = 6 };

/* What every rank must know of all others, before any of them chooses its way. */
typedef struct {
    int64_t options, opposite_of_options;
    int64_t is_unready, is_bypassed;
    int64_t opposite_of_threads;
} Survey;

static bool survey(const Fftw *fftw, MPI_Comm comm, bool is_ready, int *threads, Error *error) {
    int64_t options = (int64_t)(hash_text(options_text()) >> 1);
    Survey all = {options, -options, !is_ready,
                  !is_intercepted(fftw->executor) || !is_intercepted(fftw->destroyer),
                  -fftw->threads()};
    MPI_Allreduce(MPI_IN_PLACE, &all, sizeof all / sizeof(int64_t), MPI_INT64_T, MPI_MAX, comm);
    *threads = (int)-all.opposite_of_threads;
    if (all.options != -all.opposite_of_options)
        return fail(error, FTB_BAD_OPTION,
                    "it differs between the ranks; have the launcher pass it to every node");
    if (all.is_bypassed)
        return fail(error, FTB_RUNTIME_ERROR,
                    "the program would run it with FFTW's own %s; link the drop-in before all of "
                    "FFTW, and FFTW as a shared library",
                    fftw->executor);
    if (all.is_unready)
        fail_for_tables(error);
    return !all.is_unready;
}

static void name_request(const Request *request, int real_bytes, char *text, size_t room) {
    static const char *const families[] = {"complex", "r2c", "c2r", "r2r", "transpose"};
    int ranks = 0;
    MPI_Comm_size(request->comm, &ranks);
    char sizes[MOST_SHOWN_SIZES * 24] = "";
    for (int i = 0; i < min64(request->dimensions, MOST_SHOWN_SIZES); i++)
        snprintf(sizes + strlen(sizes), 24, "%s%td", i ? "x" : "", request->n[i]);
    char many[40] = "";
    if (request->howmany != 1)
        snprintf(many, sizeof many, ", howmany %td", request->howmany);
    snprintf(text, room, "%s %s%s%s, %s precision, on %d rank%s", families[request->family], sizes,
             request->dimensions > MOST_SHOWN_SIZES ? "x..." : "", many,
             real_bytes == sizeof(double) ? "double" : "single", ranks, ranks == 1 ? "" : "s");
}

static void announce(const Service *service, const Request *request, const Error *error) {
    static bool has_complained;
    bool is_users_fault = error->status == FTB_BAD_OPTION || error->status == FTB_UNSUPPORTED;
    if (is_users_fault && *options_text() && !has_complained) {
        fprintf(stderr, "ftbench: error: FTBENCH_OPTIONS: %s. FFTW does the transforms instead.\n",
                error->message);
        has_complained = true;
    }
    if (!is_verbose())
        return;
    char name[320];
    name_request(request, service->fftw->real_bytes, name, sizeof name);
    const Transform *transform = service->transform;
    if (!transform) {
        fprintf(stderr, "ftbench: passed to FFTW: %s: %s\n", name, error->message);
        return;
    }
    const ftb_info *info = ftb_plan_info(transform->plan);
    fprintf(stderr, "ftbench: served: %s: %s %s%s%s, with %s more memory a rank than FFTW%s\n",
            name, transform->carrier == ON_RMA ? "rma" : "mpi", info->algorithm,
            info->aggregate ? ", aggregated" : "", info->direct ? ", direct" : "",
            size_text(info->memory_bytes).text,
            transform->users > 1 ? ", which it shares with an earlier plan" : "");
}

void *serve_or_pass(Service *service, const Fftw *fftw, const Request *request, bool is_ready) {
    Error error = {0};
    int threads = 1;
    *service = survey(fftw, request->comm, is_ready, &threads, &error)
                   ? service_open(fftw, request, threads, &error)
                   : (Service){.fftw = fftw};
    /* Whoever sets options wants to see them at work. */
    void *winner = service->transform && !*options_text()
                       ? faster_plan_of_fftw(service, request, &error)
                       : NULL;
    if (winner)
        service_close(service);
    int rank = 0;
    MPI_Comm_rank(request->comm, &rank);
    if (rank == 0)
        announce(service, request, &error);
    return winner || service->transform ? winner : fftw->plan(request);
}
