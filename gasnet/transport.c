/* GASNet-EX: non-blocking puts with local-completion events into an attached segment. */
#include "endpoint.h"

#include <gasnet_coll.h>

#include "base/integers.h"
#include "base/memory.h"
#include "base/text.h"
#include "job/group_barrier.h"
#include "job/heap.h"
#include "job/launch.h"

enum { SIGNAL_HANDLER = GEX_AM_INDEX_BASE };

/* GASNet starts once in a process, and its handlers get no pointer of ours. */
static Transport *started;
static volatile int64_t signals_arrived[BARRIER_CHANNELS];
static int64_t signals_taken[BARRIER_CHANNELS];

static void on_signal(gex_Token_t token, gex_AM_Arg_t channel) {
    (void)token;
    signals_arrived[channel]++;
}

/* GASNET_SEQ allows other threads, as long as only one of them calls the library. */
static void start(int *argc, char ***argv) {
    started = allocate(1, sizeof *started);
    gex_Client_t client;
    gex_EP_t endpoint;
    int code = gex_Client_Init(&client, &endpoint, &started->team, "FTBENCH", argc, argv, 0);
    gex_AM_Entry_t handler = {SIGNAL_HANDLER, (gex_AM_Fn_t)on_signal,
                              GEX_FLAG_AM_REQUEST | GEX_FLAG_AM_SHORT, 1};
    if (code == GASNET_OK)
        code = gex_EP_RegisterHandlers(endpoint, &handler, 1);
    if (code != GASNET_OK) {
        Error error = {0};
        fail(&error, STATUS_RUNTIME, "GASNet did not start (%s); use its launcher for this conduit",
             gasnet_ErrorName(code));
        error_print(&error);
        exit(STATUS_RUNTIME);
    }
}

/* Some spawners hand a rank its arguments only in gex_Client_Init, so that comes first. */
int main(int argc, char **argv) {
    if (transport_launched())
        start(&argc, &argv);
    return program_main(argc, argv);
}

bool transport_launched(void) {
    return started || started_by_process_manager() || getenv("GASNET_SPAWN_CONTROL") ||
           getenv("GASNET_SPAWN_ARGS") || getenv("GASNET_PSHM_NODES") ||
           getenv("AMUDP_WORKER_ARGS") || getenv("AMUDP_SLAVE_ARGS");
}

Transport *transport_start(int *argc, char ***argv, bool threads, Error *error) {
    (void)threads, (void)error;
    if (!started)
        start(argc, argv);
    return started;
}

void transport_stop(Transport *transport, int status) {
    (void)transport;
    gasnet_exit(status);
}

void transport_abort(int status) {
    gasnet_exit(status);
}

int transport_rank(const Transport *transport) {
    return (int)gex_TM_QueryRank(transport->team);
}

int transport_size(const Transport *transport) {
    return (int)gex_TM_QuerySize(transport->team);
}

TransportInfo transport_describe(const Transport *transport) {
    (void)transport;
    TransportInfo info = {"gasnet", NETWORK, .emulated = conduit_is_emulated(NETWORK),
                          .layer = NETWORK};
    snprintf(info.library, sizeof info.library, "GASNet-EX %d.%d.%d%s",
             GASNET_RELEASE_VERSION_MAJOR, GASNET_RELEASE_VERSION_MINOR,
             GASNET_RELEASE_VERSION_PATCH, strstr(GASNET_CONFIG_STRING, ",debug") ? " debug" : "");
    return info;
}

const char *transport_variable(const Transport *transport, const char *name) {
    return transport && starts_with(name, "GASNET_") ? gasnet_getenv(name) : getenv(name);
}

void transport_give_way(Transport *transport) {
    (void)transport;
    gasnet_set_waitmode(GASNET_WAIT_BLOCK);
}

void transport_launcher_setting(int64_t bytes, char *text, size_t capacity) {
    snprintf(text, capacity, "GASNET_MAX_SEGSIZE=%lldMB", (long long)heap_mebibytes(bytes));
}

static bool attach(Transport *transport, const SegmentRequest *request, Error *error) {
    int64_t bytes = round_up(request->bytes, GASNET_PAGESIZE);
    int64_t asked = heap_setting_bytes(gasnet_getenv("GASNET_MAX_SEGSIZE"));
    if ((uintptr_t)bytes > gasnet_getMaxLocalSegmentSize())
        fail_for_small_heap(request, asked, "the launcher", error);
    uint64_t failed = error->status != STATUS_OK;
    transport_reduce(transport, &failed, 1, REDUCE_OR_WORDS);
    gex_Segment_t segment;
    return !failed &&
           (gex_Segment_Attach(&segment, transport->team, (uintptr_t)bytes) == GASNET_OK ||
            fail_for_small_heap(request, asked, "the launcher", error));
}

char *transport_allocate(Transport *transport, const SegmentRequest *request, Error *error) {
    if (!attach(transport, request, error))
        return NULL;
    int size = transport_size(transport);
    transport->remote = allocate(size, sizeof(char *));
    transport->mapped = allocate(size, sizeof(char *));
    for (int rank = 0; rank < size; rank++)
        gex_Event_Wait(gex_EP_QueryBoundSegmentNB(transport->team, (gex_Rank_t)rank,
                                                  (void **)&transport->remote[rank],
                                                  (void **)&transport->mapped[rank], NULL, 0));
    transport->slots = allocate(request->slots, sizeof(Slot)); /* GEX_EVENT_INVALID is zero */
    return transport->remote[transport_rank(transport)];
}

char *transport_peer_address(Transport *transport, int peer) {
    return transport->mapped[peer];
}

void transport_reduce(Transport *transport, void *values, int count, Reduction reduction) {
    enum { CHUNK = 256 }; /* GASNet limits the length of a reduction to its scratch space */
    bool sum = reduction == REDUCE_SUM_DOUBLES;
    gasnett_local_mb();
    for (int done = 0; done < count; done += CHUNK) {
        uint64_t *chunk = (uint64_t *)values + done;
        gex_Event_Wait(gex_Coll_ReduceToAllNB(
            transport->team, chunk, chunk, sum ? GEX_DT_DBL : GEX_DT_U64, sizeof *chunk,
            (size_t)min64(CHUNK, count - done), sum ? GEX_OP_ADD : GEX_OP_OR, NULL, NULL, 0));
    }
    gasnett_local_mb();
}

void transport_begin_round(Transport *transport, Arrivals arrivals, int slots) {
    (void)arrivals;
    transport->slot_count = slots;
}

void transport_write(Transport *transport, int slot, const char *source, Piece piece) {
    Slot *events = &transport->slots[slot];
    gex_Event_Wait(events->earlier_delivery);
    events->earlier_delivery = events->delivery;
    events->delivery = gex_RMA_PutNB(transport->team, (gex_Rank_t)piece.peer,
                                     transport->remote[piece.peer] + piece.offset, (void *)source,
                                     (size_t)piece.bytes, &events->source, 0);
    if (events->delivery == GEX_EVENT_INVALID) /* done already, and `source` may be unset */
        events->source = GEX_EVENT_INVALID;
}

void transport_wait_source(Transport *transport, int slot) {
    gex_Event_Wait(transport->slots[slot].source);
    transport->slots[slot].source = GEX_EVENT_INVALID;
}

void transport_deliver(Transport *transport, const char *source, Piece piece) {
    gex_RMA_PutBlocking(transport->team, (gex_Rank_t)piece.peer,
                        transport->remote[piece.peer] + piece.offset, (void *)source,
                        (size_t)piece.bytes, 0);
}

void transport_progress(Transport *transport) {
    (void)transport;
    gasnet_AMPoll();
}

static void send_signal(Transport *transport, int peer, int channel) {
    gasnett_local_wmb();
    gex_AM_RequestShort1(transport->team, (gex_Rank_t)peer, SIGNAL_HANDLER, 0, channel);
}

static void await_signal(Transport *transport, int channel) {
    (void)transport;
    GASNET_BLOCKUNTIL(signals_arrived[channel] > signals_taken[channel]);
    signals_taken[channel]++;
}

/* Waiting for a delivery consumes its source event too. */
void transport_end_round(Transport *transport, Group group) {
    for (int slot = 0; slot < transport->slot_count; slot++) {
        gex_Event_Wait(transport->slots[slot].earlier_delivery);
        gex_Event_Wait(transport->slots[slot].delivery);
        transport->slots[slot] = (Slot){GEX_EVENT_INVALID, GEX_EVENT_INVALID, GEX_EVENT_INVALID};
    }
    if (group.size == transport_size(transport))
        gex_Event_Wait(gex_Coll_BarrierNB(transport->team, 0));
    else
        group_barrier(transport, group, (Signals){send_signal, await_signal});
}

void transport_all_to_all(Transport *transport, const AllToAll *exchange) {
    all_to_all_by_writes(transport, transport->remote[transport_rank(transport)], exchange);
}
