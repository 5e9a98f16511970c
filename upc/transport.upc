/* UPC 1.3. The segments are one allocation from the shared heap, with a block on each thread. A
 * write is one non-blocking put through a pointer-to-shared, and a round ends with a barrier. */
#include "signals.h"

#include "base/memory.h"
#include "transport/agreement.h"

#include <stdlib.h>
#include <string.h>
#include <upc_castable.h>

#ifdef __BERKELEY_UPC_PTHREADS__
#error                                                                                             \
    "ftbench needs a process for each UPC thread, as FFTW's planner is not thread-safe: drop -pthreads"
#endif

static char *attach(Transport *transport, const SegmentRequest *request, Error *error) {
    Threads *t = (Threads *)transport;
    t->segments = try_allocate(THREADS, sizeof(Remote));
    t->handles = try_allocate(request->slots, sizeof(upc_handle_t));
    if (!t->segments || !t->handles)
        fail_for_tables(error);
    if (!agree(transport, error))
        return NULL;
    for (int slot = 0; slot < request->slots; slot++)
        t->handles[slot] = UPC_COMPLETE_HANDLE;
    if (request->memory)
        segments_adopt(t, request, error);
    else
        segments_allocate(t, request, error);
    return error->status == FTB_OK ? (char *)t->segments[MYTHREAD] : NULL;
}

static void close_transport(Transport *transport) {
    Threads *t = (Threads *)transport;
    segments_free(t);
    free(t->segments);
    free(t->handles);
}

static char *peer_address(Transport *transport, int peer) {
    return upc_cast(((Threads *)transport)->segments[peer]);
}

static void begin_round(Transport *transport, Arrivals arrivals, int slots) {
    (void)arrivals;
    ((Threads *)transport)->slots = slots;
}

static void write_piece(Transport *transport, int slot, const char *source, Piece piece) {
    Threads *t = (Threads *)transport;
    t->handles[slot] =
        upc_memput_nb(t->segments[piece.peer] + piece.offset, source, (size_t)piece.bytes);
}

/* UPC has no local completion: a buffer is free only when its data has arrived. */
static void wait_source(Transport *transport, int slot) {
    Threads *t = (Threads *)transport;
    upc_sync(t->handles[slot]);
    t->handles[slot] = UPC_COMPLETE_HANDLE;
}

static void deliver(Transport *transport, const char *source, Piece piece) {
    upc_memput(((Threads *)transport)->segments[piece.peer] + piece.offset, source,
               (size_t)piece.bytes);
    upc_fence;
}

static void progress(Transport *transport) {
    (void)transport;
    poll_runtime();
}

/* Its last signals too, which have arrived by now. */
static void complete(Transport *transport, Group group) {
    (void)group;
    for (int slot = 0; slot < ((Threads *)transport)->slots; slot++)
        wait_source(transport, slot);
    if (((Threads *)transport)->has_signalled)
        upc_synci();
    upc_fence;
}

/* Berkeley's signalling puts block, so these are plain ones. Their sources must not change. */
static void set_bytes(Transport *transport, Group group, int64_t offset, unsigned char value) {
    static unsigned char values[256];
    Threads *t = (Threads *)transport;
    values[value] = value;
    t->has_signalled = true;
    for (int shift = 1; shift < group.size; shift++)
        upc_memput_nbi(t->segments[group_rank(group, (group.me + shift) % group.size)] + offset,
                       &values[value], 1);
}

static bool allows_thread(Transport *transport, Error *error) {
    (void)transport;
    return fail(error, FTB_UNSUPPORTED,
                "`progress` thread cannot work in UPC, whose runtime only UPC threads may call; "
                "use GASNet");
}

static void end_round(Transport *transport, Group group) {
    for (int slot = 0; slot < ((Threads *)transport)->slots; slot++)
        wait_source(transport, slot);
    if (group.size == THREADS) {
        upc_barrier;
    } else {
        Signals signals = {.send = signal_send, .await = signal_await};
        group_barrier(transport, group, signals);
    }
}

/* It has no all_to_all: bulk puts measure faster than upc_all_exchange, which also cannot do uneven
 * shares. */
static const TransportTable table = {
    .has_heap = true,
    .attach = attach,
    .close = close_transport,
    .reduce = reduce_by_doubling,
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

Transport *threads_open(Error *error) {
    if (!signals_create(error))
        return NULL;
    Threads t;
    memset(&t, 0, sizeof t);
    t.transport.table = &table;
    t.transport.rank = MYTHREAD;
    t.transport.size = THREADS;
    t.blocks = NULL;
    return transport_keep(&t.transport, sizeof t, error);
}
