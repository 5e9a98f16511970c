/* The microbenchmarks' native calls in UPC. */
#include "segment.h"

#include "loops.h"

#include <upc_collective.h>

static inline Remote place(const Loop *loop, int peer, int64_t remote) {
    return ((const Threads *)loop->transport)->segments[peer] + remote;
}

/* Berkeley UPC's blocking put returns on remote completion; the language promises that at a fence.
 */
static inline void put(const Loop *loop, int peer, int64_t remote, const char *local,
                       int64_t bytes) {
    upc_memput(place(loop, peer, remote), local, (size_t)bytes);
#ifndef __BERKELEY_UPC_RUNTIME__
    upc_fence;
#endif
}

static inline void get(const Loop *loop, int peer, int64_t remote, char *local, int64_t bytes) {
    upc_memget(local, place(loop, peer, remote), (size_t)bytes);
}

static inline void start_put(const Loop *loop, int peer, int64_t remote, const char *local,
                             int64_t bytes) {
    upc_memput_nbi(place(loop, peer, remote), local, (size_t)bytes);
}

static inline void start_get(const Loop *loop, int peer, int64_t remote, char *local,
                             int64_t bytes) {
    upc_memget_nbi(local, place(loop, peer, remote), (size_t)bytes);
}

static inline void finish_puts(const Loop *loop) {
    (void)loop;
    upc_synci();
}

#define finish_gets finish_puts
#define put_ordered put

/* A strict store follows all earlier accesses. */
static inline void set_flag(const Loop *loop, int peer, int64_t remote, uint64_t value) {
    *(strict shared[] uint64_t *)place(loop, peer, remote) = value;
}

static inline void order_loads(const Loop *loop) {
    (void)loop;
    upc_fence;
}

static inline void poll_network(const Loop *loop) {
    (void)loop;
    poll_runtime();
}

static inline void barrier(const Loop *loop) {
    (void)loop;
    upc_barrier;
}

enum { COLLECTIVE_MULTIPLE = 1 };
static void collective_all_to_all(const Loop *loop, int64_t repeats) {
    for (int64_t i = 0; i < repeats; i++)
        upc_all_exchange(place(loop, 0, loop->target), place(loop, 0, loop->source),
                         (size_t)loop->bytes, UPC_IN_MYSYNC | UPC_OUT_MYSYNC);
}

#include "one_sided.h"
