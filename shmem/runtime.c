/* The programs' runtime on OpenSHMEM. */
#include "runtime/runtime.h"

#include "base/integers.h"
#include "machine/memory_limits.h"
#include "open.h"
#include "runtime/status.h"

#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_HEAP (256 * MIB)
#define LIBRARY_BYTES (256 * MIB) /* that it maps beside the heaps */

/* The library maps its node's heaps as it starts, and crashes if it cannot. */
static void require_address_space(void) {
    const char *neighbours = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    int heaps = neighbours ? (int)max64(1, strtol(neighbours, NULL, 10)) : 1;
    int64_t heap = heap_setting_bytes(getenv(HEAP_VARIABLE));
    Error error = {0};
    if (!check_address_space((heap ? heap : DEFAULT_HEAP) + LIBRARY_BYTES / heaps, heaps, &error))
        exit_alone(&error);
}

// NOLINTNEXTLINE(readability-non-const-parameter): other runtimes change argc
static void start(int *argc, char ***argv, ThreadUse threads, Error *error) {
    (void)argc, (void)argv;
#ifdef OSHMEM_MAJOR_VERSION
    setenv("OMPI_MCA_memory", "^patcher", 0); /* with it, Open MPI 4 crashes in shmem_finalize */
#endif
    require_address_space();
    const int levels[] = {[NO_THREADS] = SHMEM_THREAD_SINGLE,
                          [THREADS_COMPUTE] = SHMEM_THREAD_FUNNELED,
                          [THREADS_CALL_IN_TURN] = level_for_progress_thread()};
    int wanted = levels[threads];
    int granted = SHMEM_THREAD_SINGLE;
    shmem_init_thread(wanted, &granted);
    if (threads == THREADS_COMPUTE && granted < wanted) /* the library checks for its own thread */
        fail(error, FTB_RUNTIME_ERROR,
             "this OpenSHMEM does not grant SHMEM_THREAD_FUNNELED; leave out --threads");
}

static void stop(int status) {
    (void)status;
    shmem_finalize();
}

static RuntimeInfo describe(void) {
    RuntimeInfo info = {.name = "shmem", .network = "default", .heap = &symmetric_heap};
#ifdef OSHMEM_MAJOR_VERSION
    snprintf(info.library, sizeof info.library, "OpenSHMEM %d.%d of Open MPI %d.%d.%d",
             SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION, OSHMEM_MAJOR_VERSION, OSHMEM_MINOR_VERSION,
             OSHMEM_RELEASE_VERSION);
    snprintf(info.layer, sizeof info.layer, "ucx"); /* the only one since Open MPI 4 */
#else
    snprintf(info.library, sizeof info.library, "OpenSHMEM %d.%d of %s", SHMEM_MAJOR_VERSION,
             SHMEM_MINOR_VERSION, SHMEM_VENDOR_STRING);
#endif
    return info;
}

const Runtime runtime = {
    .start = start, .open = symmetric_open, .stop = stop, .describe = describe};
