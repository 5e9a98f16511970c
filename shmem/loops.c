/* The microbenchmarks' native calls in OpenSHMEM. */
#include "loops.h"

#include <shmem.h>
#include <stdatomic.h>

static inline void put(const Loop *loop, int peer, int64_t remote, const char *local,
                       int64_t bytes) {
    shmem_putmem(loop->segment + remote, local, (size_t)bytes, peer);
    shmem_quiet();
}

static inline void get(const Loop *loop, int peer, int64_t remote, char *local, int64_t bytes) {
    shmem_getmem(local, loop->segment + remote, (size_t)bytes, peer);
}

static inline void start_put(const Loop *loop, int peer, int64_t remote, const char *local,
                             int64_t bytes) {
    shmem_putmem_nbi(loop->segment + remote, local, (size_t)bytes, peer);
}

static inline void start_get(const Loop *loop, int peer, int64_t remote, char *local,
                             int64_t bytes) {
    shmem_getmem_nbi(local, loop->segment + remote, (size_t)bytes, peer);
}

static inline void finish_puts(const Loop *loop) {
    (void)loop;
    shmem_quiet();
}

#define finish_gets finish_puts

static inline void put_ordered(const Loop *loop, int peer, int64_t remote, const char *local,
                               int64_t bytes) {
    shmem_putmem(loop->segment + remote, local, (size_t)bytes, peer);
    shmem_fence();
}

static inline void set_flag(const Loop *loop, int peer, int64_t remote, uint64_t value) {
    shmem_longlong_p((long long *)(loop->segment + remote), (long long)value, peer);
}

static inline void order_loads(const Loop *loop) {
    (void)loop;
    atomic_thread_fence(memory_order_acquire);
}

static inline void poll_network(const Loop *loop) {
    loop->transport->table->progress(loop->transport);
}

static inline void barrier(const Loop *loop) {
    (void)loop;
    shmem_barrier_all();
}

/* The barrier is the collective's own condition: its target and work array must be free everywhere.
 */
enum { COLLECTIVE_MULTIPLE = 4 };
static void collective_all_to_all(const Loop *loop, int64_t repeats) {
    static long sync[SHMEM_ALLTOALL_SYNC_SIZE];
    for (int i = 0; i < SHMEM_ALLTOALL_SYNC_SIZE; i++)
        sync[i] = SHMEM_SYNC_VALUE;
    for (int64_t i = 0; i < repeats; i++) {
        shmem_sync_all();
        shmem_alltoall32(loop->segment + loop->target, loop->segment + loop->source,
                         (size_t)loop->bytes / 4, 0, 0, loop->size, sync);
    }
}

#include "one_sided.h"
