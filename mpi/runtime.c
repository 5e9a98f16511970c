/* The programs' runtime on MPI. Make compiles it for each TRANSPORT_NAME, and with ONE_SIDED for
 * RMA. */
#include "runtime/runtime.h"

#include "machine/cards.h"
#include "open_mpi.h"
#include "ranks.h"
#include "runtime/status.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void on_error(MPI_Comm *communicator, int *code, ...) {
    (void)communicator;
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(*code, text, &length);
    Error error = {0};
    fail(&error, FTB_RUNTIME_ERROR, "MPI failed: %s", text);
    error_print(&error);
    MPI_Abort(MPI_COMM_WORLD, STATUS_RUNTIME);
}

#ifdef ONE_SIDED
enum { HAS_WINDOWS = true };
#else
enum { HAS_WINDOWS = false };
#endif

/* Only where UCX may be chosen: the higher level costs locks, and `osc pt2pt` refuses it. */
static int level_for_progress_thread(void) {
    bool has_card = verbs_device_exists();
    bool messages = open_mpi_is_told_to_use("OMPI_MCA_pml", "ucx") ||
                    (has_card && open_mpi_may_use("OMPI_MCA_pml", "ucx"));
    bool windows = open_mpi_is_told_to_use("OMPI_MCA_osc", "ucx") ||
                   (has_card && open_mpi_may_use("OMPI_MCA_osc", "ucx"));
    bool is_refused = HAS_WINDOWS && open_mpi_is_told_to_use("OMPI_MCA_osc", "pt2pt");
    bool is_needed = (messages && open_mpi_ucx_needs_multiple(false)) ||
                     (HAS_WINDOWS && windows && open_mpi_ucx_needs_multiple(true));
    return is_needed && !is_refused ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED;
}

static void start(int *argc, char ***argv, ThreadUse threads, Error *error) {
    const int levels[] = {[NO_THREADS] = MPI_THREAD_SINGLE,
                          [THREADS_COMPUTE] = MPI_THREAD_FUNNELED,
                          [THREADS_CALL_IN_TURN] = level_for_progress_thread()};
    int wanted = levels[threads];
    int granted = MPI_THREAD_SINGLE;
    MPI_Init_thread(argc, argv, wanted, &granted);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
    if (threads == THREADS_COMPUTE && granted < wanted) /* the library checks for its own thread */
        fail(error, FTB_RUNTIME_ERROR,
             "this MPI does not grant MPI_THREAD_FUNNELED; leave out --threads");
}

static Transport *open_world(Error *error) {
#ifdef ONE_SIDED
    return rma_open(MPI_COMM_WORLD, false, error);
#else
    return two_sided_open(MPI_COMM_WORLD, false, error);
#endif
}

#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40200000
/* Over UCX's TCP, MPI_Finalize waits for an answer from each rank that it has sent to, and hangs if
 * that one has already finished (pmodels/mpich pull request 6596). So all must have sent to each
 * other, and none may still be receiving when the first begins. */
static void prepare_to_finalize(void) {
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int shift = 1; shift < size; shift++)
        MPI_Sendrecv(NULL, 0, MPI_BYTE, (rank + shift) % size, 0, NULL, 0, MPI_BYTE,
                     (rank + size - shift) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    if (size > 1)
        nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
}
#else
static void prepare_to_finalize(void) {
}
#endif

static void stop(int status) {
    (void)status;
    prepare_to_finalize();
    MPI_Finalize();
}

#ifdef OPEN_MPI
static void name_layer(RuntimeInfo *info, const char *version) {
    (void)version;
    snprintf(info->layer, sizeof info->layer, "%.31s", open_mpi_message_layer());
}
#else
static void name_layer(RuntimeInfo *info, const char *version) {
    const char *device = strstr(version, "Device:");
    if (device)
        sscanf(device, "Device: %31s", info->layer);
}
#endif

static RuntimeInfo describe(void) {
    RuntimeInfo info = {.name = TRANSPORT_NAME, .network = "default"};
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(version, &length);
    snprintf(info.library, sizeof info.library, "%.*s", (int)strcspn(version, ",\n"), version);
    for (char *tab = strchr(info.library, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    name_layer(&info, version);
#if defined(HAVE_PARTITIONED) && !defined(ONE_SIDED)
    info.has_partitioned = true;
#endif
#ifndef ONE_SIDED
    info.adopts_memory = info.two_sided = true;
#elif defined(OPEN_MPI) /* whose puts do not go through the layer that its messages do */
    info.layer[0] = '\0';
#endif
    return info;
}

const Runtime runtime = {.start = start, .open = open_world, .stop = stop, .describe = describe};
