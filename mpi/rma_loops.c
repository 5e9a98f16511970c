/* The microbenchmarks' native calls in MPI-3 RMA. */
#include "loops.h"
#include "rma.h"

static inline MPI_Win window_of(const Loop *loop) {
    return ((const Rma *)loop->transport)->window.all;
}

static inline MPI_Aint place(const Loop *loop, int peer, int64_t remote) {
    return ((const Rma *)loop->transport)->window.shifts[peer] + remote;
}

static inline void start_put(const Loop *loop, int peer, int64_t remote, const char *local,
                             int64_t bytes) {
    MPI_Put(local, (int)bytes, MPI_BYTE, peer, place(loop, peer, remote), (int)bytes, MPI_BYTE,
            window_of(loop));
}

static inline void start_get(const Loop *loop, int peer, int64_t remote, char *local,
                             int64_t bytes) {
    MPI_Get(local, (int)bytes, MPI_BYTE, peer, place(loop, peer, remote), (int)bytes, MPI_BYTE,
            window_of(loop));
}

static inline void put(const Loop *loop, int peer, int64_t remote, const char *local,
                       int64_t bytes) {
    start_put(loop, peer, remote, local, bytes);
    MPI_Win_flush(peer, window_of(loop));
}

static inline void get(const Loop *loop, int peer, int64_t remote, char *local, int64_t bytes) {
    start_get(loop, peer, remote, local, bytes);
    MPI_Win_flush_local(peer, window_of(loop));
}

static inline void finish_puts(const Loop *loop) {
    MPI_Win_flush_all(window_of(loop));
}

static inline void finish_gets(const Loop *loop) {
    MPI_Win_flush_local_all(window_of(loop));
}

#define put_ordered put

static inline void set_flag(const Loop *loop, int peer, int64_t remote, uint64_t value) {
    put(loop, peer, remote, (const char *)&value, sizeof value);
}

static inline void order_loads(const Loop *loop) {
    MPI_Win_sync(window_of(loop));
}

static inline void poll_network(const Loop *loop) {
    ranks_poll((Ranks *)loop->transport);
    order_loads(loop);
}

static inline void barrier(const Loop *loop) {
    MPI_Barrier(MPI_COMM_WORLD);
    order_loads(loop);
}

/* RMA has no collective of its own. */
enum { COLLECTIVE_MULTIPLE = 1 };
static void collective_all_to_all(const Loop *loop, int64_t repeats) {
    for (int64_t i = 0; i < repeats; i++)
        MPI_Alltoall(loop->segment + loop->source, (int)loop->bytes, MPI_BYTE,
                     loop->segment + loop->target, (int)loop->bytes, MPI_BYTE, MPI_COMM_WORLD);
}

#include "one_sided.h"
