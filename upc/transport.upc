/* UPC 1.3. The segments are one allocation from the shared heap, with a block on each thread. A
 * write is one non-blocking put through a pointer-to-shared, and a round ends with a barrier. */
#include "signals.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/text.h"
#include "job/heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <upc_castable.h>

#ifdef __BERKELEY_UPC_PTHREADS__
#error                                                                                             \
    "ftbench needs a process for each UPC thread, as FFTW's planner is not thread-safe: drop -pthreads"
#endif

int main(int argc, char **argv) {
    return program_main(argc, argv);
}

bool transport_launched(void) {
    return true; /* the runtime starts before main */
}

Transport *transport_start(int *argc, char ***argv, bool threads, Error *error) {
    (void)argc, (void)argv, (void)threads, (void)error;
    signals_create();
    return allocate(1, sizeof(Transport));
}

void transport_stop(Transport *transport, int status) {
    (void)transport;
    exit(status);
    abort(); /* translators replace exit by a call that is not marked as final */
}

void transport_abort(int status) {
    upc_global_exit(status);
    abort();
}

int transport_rank(const Transport *transport) {
    (void)transport;
    return MYTHREAD;
}

int transport_size(const Transport *transport) {
    (void)transport;
    return THREADS;
}

TransportInfo transport_describe(const Transport *transport) {
    (void)transport;
    TransportInfo info = {"upc", NETWORK, "UPC", conduit_is_emulated(NETWORK), .layer = NETWORK};
#ifdef __BERKELEY_UPC_RUNTIME__
    snprintf(info.library, sizeof info.library, "Berkeley UPC %d.%d.%d",
             __BERKELEY_UPC_RUNTIME_RELEASE__, __BERKELEY_UPC_RUNTIME_RELEASE_MINOR__,
             __BERKELEY_UPC_RUNTIME_RELEASE_PATCHLEVEL__);
#endif
    return info;
}

/* Berkeley UPC's getenv reads the launcher's environment. Other libraries read this process's. */
const char *transport_variable(const Transport *transport, const char *name) {
    (void)transport;
    bool by_runtime = starts_with(name, "GASNET_") || starts_with(name, "UPC_");
    return by_runtime ? getenv(name) : (getenv)(name);
}

void transport_give_way(Transport *transport) {
    (void)transport; /* Berkeley UPC notices by itself, or is told by upcrun -polite-sync */
}

/* The runtime keeps its collectives' buffers and the static shared data in the heap too. */
#define RUNTIME_RESERVE (16 * MIB)

void transport_launcher_setting(int64_t bytes, char *text, size_t capacity) {
    snprintf(text, capacity, "-shared-heap %lldMB", (long long)heap_mebibytes(bytes));
}

static bool fail_for_heap(const SegmentRequest *request, Error *error) {
    return fail_for_small_heap(request, heap_setting_bytes(getenv("UPC_SHARED_HEAP_SIZE")),
                               "upcrun", error);
}

/* Berkeley UPC aborts when its heap runs out, where the standard returns a null pointer. It has no
 * public way to ask for the heap's size either. */
static bool heap_has_room(const SegmentRequest *request, Error *error) {
#ifdef __BERKELEY_UPC_RUNTIME__
    extern uintptr_t upcri_perthread_heapsize;
    if (request->bytes + RUNTIME_RESERVE > (int64_t)upcri_perthread_heapsize)
        return fail_for_heap(request, error);
#endif
    return true;
}

char *transport_allocate(Transport *transport, const SegmentRequest *request, Error *error) {
    uint64_t failed = !heap_has_room(request, error);
    transport_reduce(transport, &failed, 1, REDUCE_OR_WORDS);
    if (failed)
        return NULL;
    /* Under a cyclic pointer, element t is the start of thread t's block. */
    shared char *blocks = upc_all_alloc(THREADS, (size_t)request->bytes + SEGMENT_ALIGNMENT);
    if (blocks == NULL) {
        fail_for_heap(request, error);
        return NULL;
    }
    char *mine = (char *)&blocks[MYTHREAD];
    ptrdiff_t shift = align_up(mine, SEGMENT_ALIGNMENT) - mine;
    transport->segments = allocate(THREADS, sizeof(Remote));
    for (int thread = 0; thread < THREADS; thread++)
        transport->segments[thread] = (Remote)&blocks[thread] + shift;
    transport->handles = allocate(request->slots, sizeof(upc_handle_t));
    for (int slot = 0; slot < request->slots; slot++)
        transport->handles[slot] = UPC_COMPLETE_HANDLE;
    return mine + shift;
}

char *transport_peer_address(Transport *transport, int peer) {
    return upc_cast(transport->segments[peer]);
}

void transport_begin_round(Transport *transport, Arrivals arrivals, int slots) {
    (void)arrivals;
    transport->slots = slots;
}

void transport_write(Transport *transport, int slot, const char *source, Piece piece) {
    transport->handles[slot] =
        upc_memput_nb(transport->segments[piece.peer] + piece.offset, source, (size_t)piece.bytes);
}

/* UPC has no local completion: a buffer is free only when its data has arrived. */
void transport_wait_source(Transport *transport, int slot) {
    upc_sync(transport->handles[slot]);
    transport->handles[slot] = UPC_COMPLETE_HANDLE;
}

void transport_deliver(Transport *transport, const char *source, Piece piece) {
    upc_memput(transport->segments[piece.peer] + piece.offset, source, (size_t)piece.bytes);
    upc_fence;
}

void transport_progress(Transport *transport) {
    (void)transport;
#ifdef __BERKELEY_UPC_RUNTIME__
    bupc_poll();
#else
    upc_fence;
#endif
}

void transport_end_round(Transport *transport, Group group) {
    for (int slot = 0; slot < transport->slots; slot++)
        transport_wait_source(transport, slot);
    if (group.size == THREADS) {
        upc_barrier;
    } else {
        Signals signals = {signal_send, signal_await};
        group_barrier(transport, group, signals);
    }
}

/* Bulk puts measure faster than upc_all_exchange, which also cannot do uneven shares. */
void transport_all_to_all(Transport *transport, const AllToAll *exchange) {
    all_to_all_by_writes(transport, (char *)transport->segments[MYTHREAD], exchange);
}
