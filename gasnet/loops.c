/* The microbenchmarks' native calls in GASNet-EX. */
#include "endpoint.h"

#include <gasnet.h> /* the exchange collective has no GASNet-EX form yet */
#include <gasnet_coll.h>

#include "loops.h"

static inline gex_TM_t team_of(const Loop *loop) {
    return ((const Endpoint *)loop->transport)->team;
}

static inline char *place(const Loop *loop, int peer, int64_t remote) {
    return ((const Endpoint *)loop->transport)->cards[peer].segment + remote;
}

static inline void put(const Loop *loop, int peer, int64_t remote, char *local, int64_t bytes) {
    gex_RMA_PutBlocking(team_of(loop), (gex_Rank_t)peer, place(loop, peer, remote), local,
                        (size_t)bytes, 0);
}

static inline void get(const Loop *loop, int peer, int64_t remote, char *local, int64_t bytes) {
    gex_RMA_GetBlocking(team_of(loop), local, (gex_Rank_t)peer, place(loop, peer, remote),
                        (size_t)bytes, 0);
}

static inline void start_put(const Loop *loop, int peer, int64_t remote, char *local,
                             int64_t bytes) {
    gex_RMA_PutNBI(team_of(loop), (gex_Rank_t)peer, place(loop, peer, remote), local, (size_t)bytes,
                   GEX_EVENT_DEFER, 0);
}

static inline void start_get(const Loop *loop, int peer, int64_t remote, char *local,
                             int64_t bytes) {
    gex_RMA_GetNBI(team_of(loop), local, (gex_Rank_t)peer, place(loop, peer, remote), (size_t)bytes,
                   0);
}

static inline void finish_puts(const Loop *loop) {
    (void)loop;
    gex_NBI_Wait(GEX_EC_PUT, 0);
}

static inline void finish_gets(const Loop *loop) {
    (void)loop;
    gex_NBI_Wait(GEX_EC_GET, 0);
}

#define put_ordered put

static inline void set_flag(const Loop *loop, int peer, int64_t remote, uint64_t value) {
    gex_RMA_PutBlockingVal(team_of(loop), (gex_Rank_t)peer, place(loop, peer, remote), value,
                           sizeof value, 0);
}

static inline void order_loads(const Loop *loop) {
    (void)loop;
    gasnett_local_rmb();
}

static inline void poll_network(const Loop *loop) {
    (void)loop;
    gasnet_AMPoll();
}

static inline void barrier(const Loop *loop) {
    gex_Event_Wait(gex_Coll_BarrierNB(team_of(loop), 0));
}

enum { COLLECTIVE_MULTIPLE = 1 };
static void collective_all_to_all(const Loop *loop, int64_t repeats) {
    for (int64_t i = 0; i < repeats; i++)
        gasnet_coll_exchange(GASNET_TEAM_ALL, loop->segment + loop->target,
                             loop->segment + loop->source, (size_t)loop->bytes,
                             GASNET_COLL_LOCAL | GASNET_COLL_IN_MYSYNC | GASNET_COLL_OUT_MYSYNC |
                                 GASNET_COLL_SRC_IN_SEGMENT | GASNET_COLL_DST_IN_SEGMENT);
}

#include "one_sided.h"
