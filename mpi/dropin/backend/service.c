#include "service.h"

#include "base/integers.h"
#include "base/scramble.h"
#include "base/words.h"
#include "borrowed_threads.h"
#include "machine/memory_limits.h"

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNTIME_FAILURE = 3 }; /* the exit status of the programs too */

static Carrier read_options(Error *error) {
    ftb_options *options = ftb_options_create(FTB_VERSION);
    Carrier carrier = options_apply(options_text(), options, error);
    ftb_options_destroy(options);
    return carrier;
}

/* A pure function of the problem and the options. Whoever sets options wants to see them at work.
 */
static const char *reason_to_pass(FftwLayout *layout, const Request *request, Carrier carrier) {
    int ranks = 0;
    MPI_Comm_size(comm_of(request), &ranks);
    const char *obstacle = layout_read(layout, request, ranks);
    if (carrier == ON_FFTW)
        return "FTBENCH_OPTIONS has transport=fftw";
    if (request->fftw.comes_first)
        return "the program would run it with FFTW's own fftw_execute; link the drop-in before all "
               "of FFTW";
    return obstacle || *options_text() ? obstacle : doubt_about_speed(layout, ranks);
}

static uint64_t hash_of(const Service *service) {
    uint64_t hash = service->is_backward;
    for (size_t i = 0; i < sizeof(FftwLayout) / sizeof(int64_t); i++)
        hash = scramble(hash + (uint64_t)((const int64_t *)&service->layout)[i]);
    return hash;
}

/* A bit that is set in a word and in its complement differs between ranks. */
static bool all_would_serve(const Service *service, MPI_Comm comm, Error *error) {
    uint64_t options = hash_text(options_text());
    uint64_t problem = hash_of(service);
    uint64_t any[] = {options, ~options, problem, ~problem, error->status != FTB_OK};
    MPI_Allreduce(MPI_IN_PLACE, any, COUNT_OF(any), MPI_UINT64_T, MPI_BOR, comm);
    if (any[0] & any[1]) {
        *error = (Error){0};
        return fail(error, FTB_BAD_OPTION,
                    "it differs between the ranks; have the launcher pass it to every node");
    }
    if (any[2] & any[3])
        return fail(error, FTB_RANKS_DISAGREE, "the ranks differ in their arguments or threads");
    return !any[4] || fail(error, FTB_RANKS_DISAGREE, "another rank cannot serve it");
}

typedef struct {
    int64_t in, out;
} ArrayBytes;

/* One array that is both counts as the output. */
static ArrayBytes bytes_of(const Service *service, Arrays arrays, MPI_Comm comm) {
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    Problem problem = problem_of(&service->layout, rank);
    int64_t in = service->is_backward ? problem.spectrum_bytes : problem.field_bytes;
    int64_t out = service->is_backward ? problem.field_bytes : problem.spectrum_bytes;
    return arrays.in == arrays.out ? (ArrayBytes){0, max64(in, out)} : (ArrayBytes){in, out};
}

/* Programs often plan before they fill their arrays, whose pages then still look free. */
static int64_t untouched_bytes(const Service *service, MPI_Comm comm) {
    Arrays arrays = service->arrays;
    ArrayBytes bytes = bytes_of(service, arrays, comm);
    return bytes.in - resident_bytes_of(arrays.in, bytes.in) + bytes.out -
           resident_bytes_of(arrays.out, bytes.out);
}

/* Vectors have lanes to spare, whose leftovers must not trip a program's floating-point traps. */
static Workspace *begin_turn(const Service *service, MPI_Comm comm, fenv_t *programs_mode) {
    feholdexcept(programs_mode);
    borrow_threads(service->spawn_loop);
    return pool_begin_turn(service->pool, comm);
}

static void end_turn(const Service *service, const fenv_t *programs_mode) {
    pool_end_turn(service->pool);
    fesetenv(programs_mode);
}

static bool make_ready(const Service *service, const Request *request, Carrier carrier,
                       Error *error) {
    fenv_t mode;
    Workspace *workspace = begin_turn(service, comm_of(request), &mode);
    bool shares = workspace->segment != NULL;
    ftb_plan *plan = workspace_plan(workspace, &service->layout,
                                    untouched_bytes(service, comm_of(request)), error);
    const ftb_info *info = ftb_plan_info(plan);
    if (info)
        snprintf(error->message, sizeof error->message,
                 "%s %s%s%s, with %s more memory a rank than FFTW%s",
                 carrier == ON_RMA ? "rma" : "mpi", info->algorithm,
                 info->aggregate ? ", aggregated" : "", info->direct ? ", direct" : "",
                 size_text(info->memory_bytes).text,
                 shares ? ", which it shares with an earlier plan" : "");
    end_turn(service, &mode);
    return plan != NULL;
}

Service service_open(const Request *request, Error *outcome) {
    Service service = {.turns = MPI_COMM_NULL,
                       .arrays = {request->in, request->out},
                       .spawn_loop = request->fftw.spawn_loop};
    MPI_Comm comm = comm_of(request);
    Carrier carrier = read_options(outcome);
    const char *reason = reason_to_pass(&service.layout, request, carrier);
    service.is_backward = !reason && is_backward(request);
    if (reason)
        fail(outcome, FTB_BAD_SIZE, "%s", reason);
    if (all_would_serve(&service, comm, outcome))
        service.pool = pool_join(comm, carrier, outcome);
    if (service.pool && !make_ready(&service, request, carrier, outcome))
        service_close(&service);
    if (service.pool && pool_orders_turns(service.pool))
        MPI_Comm_dup(comm, &service.turns);
    return service;
}

static ftb_status transform(const Service *service, ftb_plan *plan, Arrays arrays) {
    return (service->is_backward ? ftb_backward : ftb_forward)(plan, arrays.in, arrays.out);
}

/* FFTW takes arrays at any address, such as those of a packed Fortran COMMON block. */
static ftb_status transform_copies(const Service *service, ftb_plan *plan, Arrays arrays,
                                   MPI_Comm comm) {
    ArrayBytes bytes = bytes_of(service, arrays, comm);
    char *in = malloc((size_t)(bytes.in + bytes.out) + 1);
    if (!in)
        return FTB_NO_MEMORY;
    char *out = in + bytes.in;
    memcpy(in, arrays.in, (size_t)bytes.in);
    memcpy(out, arrays.out, (size_t)bytes.out);
    ftb_status status = transform(service, plan, (Arrays){in, out});
    memcpy(arrays.out, out, (size_t)bytes.out);
    free(in);
    return status;
}

bool service_run(const Service *service, Arrays arrays) {
    fenv_t mode;
    Workspace *workspace = begin_turn(service, service->turns, &mode);
    ftb_plan *plan = workspace_plan(workspace, &service->layout, 0, &(Error){0});
    bool is_aligned =
        ((uintptr_t)arrays.in | (uintptr_t)arrays.out) % (uintptr_t)service->layout.real_bytes == 0;
    ftb_status status = FTB_OK;
    if (plan)
        status = is_aligned ? transform(service, plan, arrays)
                            : transform_copies(service, plan, arrays, workspace->comm);
    if (status != FTB_OK) {
        fprintf(stderr, "ftbench: error: a transform has failed: %s\n",
                status == FTB_NO_MEMORY ? ftb_status_text(status) : ftb_plan_error(plan));
        MPI_Abort(MPI_COMM_WORLD, RUNTIME_FAILURE);
    }
    end_turn(service, &mode);
    return plan != NULL;
}

void service_close(Service *service) {
    if (service->pool && service->turns != MPI_COMM_NULL)
        MPI_Comm_free(&service->turns);
    if (service->pool)
        pool_leave(service->pool);
    service->pool = NULL;
}
