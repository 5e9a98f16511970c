/* GASNet-EX: non-blocking puts with local-completion events into an attached segment. */
#include "segment.h"

#include <gasnet_coll.h>

#include "base/integers.h"
#include "transport/agreement.h"

enum { ADD_ONE = -1 };

/* Handlers get no pointer of ours, so a signal carries the address of its counter, or of its byte.
 * In GASNet's par mode, several threads may run handlers at once. */
static void on_signal(gex_Token_t token, gex_AM_Arg_t high, gex_AM_Arg_t low, gex_AM_Arg_t value) {
    (void)token;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void *address = (void *)(uintptr_t)((uint64_t)(uint32_t)high << 32 | (uint32_t)low);
    if (value == ADD_ONE)
        __atomic_fetch_add((int64_t *)address, 1, __ATOMIC_RELEASE);
    else
        __atomic_store_n((unsigned char *)address, (unsigned char)value, __ATOMIC_RELEASE);
}

/* Handlers cannot be removed, so all transports of a process share one. */
static gex_AM_Index_t signal_handler(const Endpoint *t, Error *error) {
    static gex_AM_Entry_t entry = {.gex_fnptr = (gex_AM_Fn_t)on_signal,
                                   .gex_flags = GEX_FLAG_AM_REQUEST | GEX_FLAG_AM_SHORT,
                                   .gex_nargs = 3};
    if (!entry.gex_index &&
        gex_EP_RegisterHandlers(gex_TM_QueryEP(t->team), &entry, 1) != GASNET_OK)
        fail(error, FTB_RUNTIME_ERROR, "GASNet has no free index for a handler");
    return entry.gex_index;
}

static char *attach(Transport *transport, const SegmentRequest *request, Error *error) {
    Endpoint *t = (Endpoint *)transport;
    if (!request->memory)
        t->pooled = pool_take(t, request, error);
    else if (!segment_holds(t, request->memory, request->bytes))
        fail(error, FTB_BAD_ARGUMENT,
             "on rank %d, the memory handed over does not lie in the GASNet segment",
             transport->rank);
    Card mine = {.segment = request->memory ? request->memory : t->pooled,
                 .signals_arrived = t->signals_arrived,
                 .handler = signal_handler(t, error)};
    t->cards = allocate_in(&t->allocations, transport->size, sizeof(Card));
    t->slots =
        allocate_in(&t->allocations, request->slots, sizeof(Slot)); /* GEX_EVENT_INVALID is zero */
    if (t->allocations.failed)
        fail_for_tables(error);
    if (!agree(transport, error))
        return NULL;
    t->cards[transport->rank] = mine;
    merge_words(transport, t->cards, transport->size * COUNT_OF(mine.words));
    return mine.segment;
}

/* Every round ends with all its puts complete and all its signals taken, so nothing is on its way.
 */
static void close_transport(Transport *transport) {
    Endpoint *t = (Endpoint *)transport;
    pool_give_back(t->pooled);
    allocations_free(&t->allocations);
}

static char *peer_address(Transport *transport, int peer) {
    const Endpoint *t = (Endpoint *)transport;
    void *theirs = NULL;
    void *ours = NULL;
    gex_Event_Wait(gex_EP_QueryBoundSegmentNB(t->team, (gex_Rank_t)peer, &theirs, &ours, NULL, 0));
    return ours ? (char *)ours + (t->cards[peer].segment - (char *)theirs) : NULL;
}

/* GASNet cuts a reduction to all into pieces of a few words, with a round trip for each. A
 * reduction to one rank takes a long vector whole. */
static void reduce(Transport *transport, void *values, int count, Reduction reduction) {
    enum { MOST_TO_ALL = 8, WORD = sizeof(uint64_t) };
    gex_TM_t team = ((Endpoint *)transport)->team;
    bool words = reduction == REDUCE_OR_WORDS;
    gex_DT_t type = words ? GEX_DT_U64 : GEX_DT_DBL;
    gex_OP_t operation = words                             ? GEX_OP_OR
                         : reduction == REDUCE_SUM_DOUBLES ? GEX_OP_ADD
                                                           : GEX_OP_MAX;
    gasnett_local_mb();
    if (count > MOST_TO_ALL) {
        gex_Event_Wait(gex_Coll_ReduceToOneNB(team, 0, values, values, type, WORD, (size_t)count,
                                              operation, NULL, NULL, 0));
        gex_Event_Wait(gex_Coll_BroadcastNB(team, 0, values, values, (size_t)count * WORD, 0));
    } else if (count > 0) {
        gex_Event_Wait(gex_Coll_ReduceToAllNB(team, values, values, type, WORD, (size_t)count,
                                              operation, NULL, NULL, 0));
    }
    gasnett_local_mb();
}

static void begin_round(Transport *transport, Arrivals arrivals, int slots) {
    (void)arrivals;
    ((Endpoint *)transport)->slot_count = slots;
}

static void write_piece(Transport *transport, int slot, const char *source, Piece piece) {
    const Endpoint *t = (Endpoint *)transport;
    Slot *events = &t->slots[slot];
    gex_Event_Wait(events->earlier_delivery);
    events->earlier_delivery = events->delivery;
    events->delivery =
        gex_RMA_PutNB(t->team, (gex_Rank_t)piece.peer, t->cards[piece.peer].segment + piece.offset,
                      (void *)source, (size_t)piece.bytes, &events->source, 0);
    if (events->delivery == GEX_EVENT_INVALID) /* done already, and `source` may be unset */
        events->source = GEX_EVENT_INVALID;
}

static void wait_source(Transport *transport, int slot) {
    Slot *events = &((Endpoint *)transport)->slots[slot];
    gex_Event_Wait(events->source);
    events->source = GEX_EVENT_INVALID;
}

static void deliver(Transport *transport, const char *source, Piece piece) {
    const Endpoint *t = (Endpoint *)transport;
    gex_RMA_PutBlocking(t->team, (gex_Rank_t)piece.peer,
                        t->cards[piece.peer].segment + piece.offset, (void *)source,
                        (size_t)piece.bytes, 0);
}

static void progress(Transport *transport) {
    (void)transport;
    gasnet_AMPoll();
}

static void signal_peer(const Endpoint *t, int peer, const void *target, int value) {
    uint64_t address = (uintptr_t)target;
    gasnett_local_wmb();
    gex_AM_RequestShort3(t->team, (gex_Rank_t)peer, (gex_AM_Index_t)t->cards[peer].handler, 0,
                         (gex_AM_Arg_t)(address >> 32), (gex_AM_Arg_t)address, value);
}

static void set_bytes(Transport *transport, Group group, int64_t offset, unsigned char value) {
    const Endpoint *t = (Endpoint *)transport;
    for (int shift = 1; shift < group.size; shift++) {
        int peer = group_rank(group, (group.me + shift) % group.size);
        signal_peer(t, peer, t->cards[peer].segment + offset, value);
    }
}

static void send_signal(Transport *transport, int peer, int channel) {
    const Endpoint *t = (Endpoint *)transport;
    signal_peer(t, peer, t->cards[peer].signals_arrived + channel, ADD_ONE);
}

static void await_signal(Transport *transport, int channel) {
    Endpoint *t = (Endpoint *)transport;
    GASNET_BLOCKUNTIL(__atomic_load_n(&t->signals_arrived[channel], __ATOMIC_ACQUIRE) >
                      t->signals_taken[channel]);
    t->signals_taken[channel]++;
}

/* Waiting for a delivery consumes its source event too. */
static void complete(Transport *transport, Group group) {
    const Endpoint *t = (Endpoint *)transport;
    (void)group;
    for (int slot = 0; slot < t->slot_count; slot++) {
        gex_Event_Wait(t->slots[slot].earlier_delivery);
        gex_Event_Wait(t->slots[slot].delivery);
        t->slots[slot] = (Slot){GEX_EVENT_INVALID, GEX_EVENT_INVALID, GEX_EVENT_INVALID};
    }
}

static bool allows_thread(Transport *transport, Error *error) {
    (void)transport;
#ifdef GASNET_SEQ
    return fail(
        error, FTB_UNSUPPORTED,
        "`progress` thread needs GASNet's thread-safe library; build with make GASNET_MODE=par");
#else
    (void)error;
    return true;
#endif
}

static void end_round(Transport *transport, Group group) {
    const Endpoint *t = (Endpoint *)transport;
    complete(transport, group);
    if (group.size == transport->size)
        gex_Event_Wait(gex_Coll_BarrierNB(t->team, 0));
    else
        group_barrier(transport, group, (Signals){.send = send_signal, .await = await_signal});
}

static const TransportTable table = {
    .has_heap = true,
    .attach = attach,
    .close = close_transport,
    .reduce = reduce,
    .write = write_piece,
    .wait_source = wait_source,
    .deliver = deliver,
    .progress = progress,
    .end_round = end_round,
    .begin_round = begin_round,
    .peer_address = peer_address,
    .complete = complete,
    .signal = set_bytes,
    .allows_thread = allows_thread,
};

Transport *endpoint_open(gex_TM_t team, Error *error) {
    if (team == GEX_TM_INVALID) {
        fail(error, FTB_BAD_ARGUMENT, "the team is GEX_TM_INVALID");
        return NULL;
    }
    Endpoint t = {.transport = {.table = &table,
                                .rank = (int)gex_TM_QueryRank(team),
                                .size = (int)gex_TM_QuerySize(team)},
                  .team = team};
    return transport_keep(&t.transport, sizeof t, error);
}
