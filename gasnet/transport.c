/* GASNet-EX: non-blocking puts with local-completion events into an attached segment. */
#include "endpoint.h"

#include <gasnet_coll.h>

#include "base/integers.h"
#include "base/memory.h"
#include "job/heap.h"
#include "job/host.h"
#include "job/launch.h"

bool transport_launched(void) {
    return started_by_process_manager() || getenv("GASNET_SPAWN_CONTROL") ||
           getenv("GASNET_PSHM_NODES") || getenv("AMUDP_WORKER_ARGS") || getenv("AMUDP_SLAVE_ARGS");
}

/* GASNET_SEQ allows other threads, as long as only one of them calls the library. */
Transport *transport_start(int *argc, char ***argv, bool threads, Error *error) {
    (void)threads;
    Transport *transport = allocate(1, sizeof *transport);
    gex_Client_t client;
    gex_EP_t endpoint;
    int code = gex_Client_Init(&client, &endpoint, &transport->team, "FTBENCH", argc, argv, 0);
    if (code != GASNET_OK) {
        fail(error, STATUS_RUNTIME, "GASNet did not start (%s); use its launcher for this conduit",
             gasnet_ErrorName(code));
        error_print(error);
        exit(STATUS_RUNTIME);
    }
    return transport;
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
    TransportInfo info = {"gasnet", NETWORK, .emulated = conduit_is_emulated(NETWORK)};
    snprintf(info.library, sizeof info.library, "GASNet-EX %d.%d.%d%s",
             GASNET_RELEASE_VERSION_MAJOR, GASNET_RELEASE_VERSION_MINOR,
             GASNET_RELEASE_VERSION_PATCH, strstr(GASNET_CONFIG_STRING, ",debug") ? " debug" : "");
    return info;
}

void transport_launcher_setting(int64_t bytes, char *text, size_t capacity) {
    snprintf(text, capacity, "GASNET_MAX_SEGSIZE=%lldMB", (long long)heap_mebibytes(bytes));
}

static bool attach(Transport *transport, const SegmentRequest *request, Error *error) {
    int64_t bytes = round_up(request->bytes, GASNET_PAGESIZE);
    if (check_shared_memory(bytes, request->node_ranks, error) &&
        (uintptr_t)bytes > gasnet_getMaxLocalSegmentSize())
        fail_for_small_heap(bytes, "the launcher", error);
    uint64_t failed = error->status != STATUS_OK;
    transport_reduce(transport, &failed, 1, REDUCE_OR_WORDS);
    gex_Segment_t segment;
    return !failed &&
           (gex_Segment_Attach(&segment, transport->team, (uintptr_t)bytes) == GASNET_OK ||
            fail_for_small_heap(bytes, "the launcher", error));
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

/* Waiting for a delivery consumes its source event too. */
void transport_end_round(Transport *transport) {
    for (int slot = 0; slot < transport->slot_count; slot++) {
        gex_Event_Wait(transport->slots[slot].earlier_delivery);
        gex_Event_Wait(transport->slots[slot].delivery);
        transport->slots[slot] = (Slot){GEX_EVENT_INVALID, GEX_EVENT_INVALID, GEX_EVENT_INVALID};
    }
    gex_Event_Wait(gex_Coll_BarrierNB(transport->team, 0));
}

void transport_all_to_all(Transport *transport, const AllToAll *exchange) {
    all_to_all_by_writes(transport, transport->remote[transport_rank(transport)], exchange);
}
