#ifndef FTBENCH_OPEN_H
#define FTBENCH_OPEN_H

#include "transport/heap.h"

extern const HeapSetting shared_heap;

/* Collective. NULL with `error` set, on all threads. */
Transport *threads_open(Error *error);

#endif
