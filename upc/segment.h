/* A block of shared memory on each thread. */
#ifndef FTBENCH_SEGMENT_H
#define FTBENCH_SEGMENT_H

#include "open.h"

#include <upc.h>
#include <upc_nb.h>

/* Bytes that all lie on one thread. */
typedef shared[] char *Remote;

typedef struct {
    Transport transport;
    shared char *blocks;   /* NULL unless the transport allocated them */
    Remote *segments;      /* by thread */
    upc_handle_t *handles; /* by slot */
    int slots;
    bool has_signalled;
} Threads;

static inline void poll_runtime(void) {
#ifdef __BERKELEY_UPC_RUNTIME__
    bupc_poll();
#else
    upc_fence;
#endif
}

/* Collective. upc_all_alloc, but a full heap gives all threads NULL and `error`. */
shared void *blocks_allocate(int64_t bytes, int node_ranks, Error *error);

/* Collective. They fill in `segments`, or set `error` on at least one thread. */
void segments_allocate(Threads *threads, const SegmentRequest *request, Error *error);
void segments_adopt(Threads *threads, const SegmentRequest *request, Error *error);

/* Collective. */
void segments_free(Threads *threads);

#endif
