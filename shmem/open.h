#ifndef FTBENCH_OPEN_H
#define FTBENCH_OPEN_H

#include "transport/heap.h"

#include <shmem.h>

#if defined(OSHMEM_MAJOR_VERSION) && OSHMEM_MAJOR_VERSION < 5
#define HEAP_VARIABLE "SHMEM_SYMMETRIC_HEAP_SIZE" /* Open MPI 4 ignores the standard's name */
#else
#define HEAP_VARIABLE "SHMEM_SYMMETRIC_SIZE"
#endif

extern const HeapSetting symmetric_heap;

/* Collective. NULL with `error` set, on all PEs. */
Transport *symmetric_open(Error *error);

#endif
