#include "runtime.h"

#include "base/memory.h"
#include "job/launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

bool transport_launched(void) {
    return started_by_process_manager();
}

void runtime_fail(int code) {
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(code, text, &length);
    Error error = {0};
    fail(&error, STATUS_RUNTIME, "MPI failed: %s", text);
    error_print(&error);
    transport_abort(STATUS_RUNTIME);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature
static void on_error(MPI_Comm *communicator, int *code, ...) {
    (void)communicator;
    runtime_fail(*code);
}

void runtime_start(int *argc, char ***argv, bool threads, Error *error) {
    int wanted = threads ? MPI_THREAD_FUNNELED : MPI_THREAD_SINGLE;
    int granted = MPI_THREAD_SINGLE;
    MPI_Init_thread(argc, argv, wanted, &granted);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
    if (granted < wanted)
        fail(error, STATUS_RUNTIME,
             "this MPI does not grant MPI_THREAD_FUNNELED; leave out --threads");
}

void runtime_stop(int status) {
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40200000
    /* Over UCX's TCP, MPI_Finalize hangs if one rank enters it while another is still inside the
     * last barrier (pmodels/mpich pull request 6596). */
    if (transport_size(NULL) > 1)
        nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
#endif
    MPI_Finalize();
    exit(status);
}

void transport_abort(int status) {
    MPI_Abort(MPI_COMM_WORLD, status);
    exit(status);
}

int transport_rank(const Transport *transport) {
    (void)transport;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

int transport_size(const Transport *transport) {
    (void)transport;
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

#ifdef OPEN_MPI
/* No call tells which messaging layer Open MPI chose. Its component descriptor has held the kind
 * and the name at these offsets in every release so far. */
static void name_layer(TransportInfo *info, const char *version) {
    enum { KIND = 40, NAME = 84 };
    extern const char mca_pml_base_selected_component[] __attribute__((weak));
    const char *component = mca_pml_base_selected_component;
    (void)version;
    if (component && strcmp(component + KIND, "pml") == 0)
        snprintf(info->layer, sizeof info->layer, "%.31s", component + NAME);
}
#else
static void name_layer(TransportInfo *info, const char *version) {
    const char *device = strstr(version, "Device:");
    if (device)
        sscanf(device, "Device: %31s", info->layer);
}
#endif

TransportInfo runtime_describe(const char *name) {
    TransportInfo info = {.name = name, .network = "default"};
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(version, &length);
    snprintf(info.library, sizeof info.library, "%.*s", (int)strcspn(version, ",\n"), version);
    for (char *tab = strchr(info.library, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    name_layer(&info, version);
    return info;
}

const char *transport_variable(const Transport *transport, const char *name) {
    (void)transport;
    return getenv(name);
}

void transport_give_way(Transport *transport) {
    (void)transport; /* MPI libraries take this from their launcher */
}

void transport_launcher_setting(int64_t bytes, char *text, size_t capacity) {
    (void)bytes;
    snprintf(text, capacity, "%s", "");
}

void runtime_reduce(void *values, int count, Reduction reduction) {
    bool sum = reduction == REDUCE_SUM_DOUBLES;
    MPI_Allreduce(MPI_IN_PLACE, values, count, sum ? MPI_DOUBLE : MPI_UINT64_T,
                  sum ? MPI_SUM : MPI_BOR, MPI_COMM_WORLD);
}

MPI_Request *null_requests(int count) {
    MPI_Request *requests = allocate(count, sizeof(MPI_Request));
    for (int i = 0; i < count; i++)
        requests[i] = MPI_REQUEST_NULL;
    return requests;
}
