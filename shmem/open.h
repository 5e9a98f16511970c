#ifndef FTBENCH_OPEN_H
#define FTBENCH_OPEN_H

#include "transport/heap.h"
#include "transport/ucx_threads.h"

#include <shmem.h>

#if defined(OSHMEM_MAJOR_VERSION) && OSHMEM_MAJOR_VERSION < 5
#define HEAP_VARIABLE "SHMEM_SYMMETRIC_HEAP_SIZE" /* Open MPI 4 ignores the standard's name */
#else
#define HEAP_VARIABLE "SHMEM_SYMMETRIC_SIZE"
#endif

extern const HeapSetting symmetric_heap;

/* Collective. NULL with `error` set, on all PEs. */
Transport *symmetric_open(Error *error);

static inline int level_for_progress_thread(void) {
#ifdef OSHMEM_MAJOR_VERSION
    if (ucx_ignores_serialized(
            open_mpi_release(OSHMEM_MAJOR_VERSION, OSHMEM_MINOR_VERSION, OSHMEM_RELEASE_VERSION),
            false))
        return SHMEM_THREAD_MULTIPLE;
#endif
    return SHMEM_THREAD_SERIALIZED;
}

#endif
