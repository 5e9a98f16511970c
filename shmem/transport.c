/* OpenSHMEM 1.4: non-blocking puts into the symmetric heap. */
#include "transport.h"

#include "base/integers.h"
#include "base/memory.h"
#include "job/fabric.h"
#include "job/group_barrier.h"
#include "job/heap.h"
#include "job/launch.h"
#include "job/room.h"

#include <dlfcn.h>
#include <shmem.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { CHUNK = 2048, WORK_SIZE = CHUNK / 2 + 1 + SHMEM_REDUCE_MIN_WRKDATA_SIZE };

typedef union {
    double numbers[CHUNK];
    long long words[CHUNK];
} Chunk;

/* Collectives work on symmetric memory, which static data is. A reduction's arrays are free on all
 * PEs once the next one has ended anywhere, so two sets in turn need no barrier. */
typedef struct {
    Chunk contribution, result;
    double sum_work[WORK_SIZE];
    long long or_work[WORK_SIZE];
    long sync[SHMEM_REDUCE_SYNC_SIZE];
} ReductionArrays;
static ReductionArrays reductions[2];

static long signals_arrived[BARRIER_CHANNELS];

/* A context's puts can only be completed all together. So each half of the ring has its own, and
 * freeing one half leaves the newer puts of the other in flight. */
typedef struct {
    shmem_ctx_t context;
    int64_t quiets;
} Half;

struct Transport {
    char *segment;
    Half halves[2];
    bool has_second_context;
    int slots;
    int64_t *free_after; /* by slot: the quiets of its half that complete its put */
    int (*engine)(void); /* see transport_progress */
    int turn;            /* of the reductions */
    long signals_taken[BARRIER_CHANNELS];
};

#define DEFAULT_HEAP (256 * MIB)
#define LIBRARY_BYTES (256 * MIB) /* that it maps beside the heaps */

#if defined(OSHMEM_MAJOR_VERSION) && OSHMEM_MAJOR_VERSION < 5
#define HEAP_VARIABLE "SHMEM_SYMMETRIC_HEAP_SIZE" /* Open MPI 4 ignores the standard's name */
#else
#define HEAP_VARIABLE "SHMEM_SYMMETRIC_SIZE"
#endif

bool transport_launched(void) {
    return started_by_process_manager();
}

/* The library maps its node's heaps as it starts, and crashes if it cannot. */
static void require_address_space(void) {
    const char *neighbours = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    int heaps = neighbours ? (int)max64(1, strtol(neighbours, NULL, 10)) : 1;
    int64_t heap = heap_setting_bytes(getenv(HEAP_VARIABLE));
    Error error = {0};
    if (check_address_space((heap ? heap : DEFAULT_HEAP) + LIBRARY_BYTES / heaps, heaps, &error))
        return;
    error_print(&error);
    exit(error.status);
}

// NOLINTNEXTLINE(readability-non-const-parameter): other transports change argc
Transport *transport_start(int *argc, char ***argv, bool threads, Error *error) {
    (void)argc, (void)argv;
#ifdef OSHMEM_MAJOR_VERSION
    setenv("OMPI_MCA_memory", "^patcher", 0); /* with it, Open MPI 4 crashes in shmem_finalize */
#endif
    require_address_space();
    for (int i = 0; i < SHMEM_REDUCE_SYNC_SIZE; i++)
        reductions[0].sync[i] = reductions[1].sync[i] = SHMEM_SYNC_VALUE;
    int wanted = threads ? SHMEM_THREAD_FUNNELED : SHMEM_THREAD_SINGLE;
    int granted = SHMEM_THREAD_SINGLE;
    shmem_init_thread(wanted, &granted);
    if (granted < wanted)
        fail(error, STATUS_RUNTIME,
             "this OpenSHMEM does not grant SHMEM_THREAD_FUNNELED; leave out --threads");
    Transport *transport = allocate(1, sizeof *transport);
    transport->engine = (int (*)(void))dlsym(RTLD_DEFAULT, "opal_progress");
    return transport;
}

void transport_stop(Transport *transport, int status) {
    if (transport->has_second_context)
        shmem_ctx_destroy(transport->halves[1].context);
    shmem_finalize();
    exit(status);
}

void transport_abort(int status) {
    shmem_global_exit(status);
    exit(status);
}

int transport_rank(const Transport *transport) {
    (void)transport;
    return shmem_my_pe();
}

int transport_size(const Transport *transport) {
    (void)transport;
    return shmem_n_pes();
}

TransportInfo transport_describe(const Transport *transport) {
    (void)transport;
    TransportInfo info = {"shmem", "default"};
#ifdef OSHMEM_MAJOR_VERSION
    snprintf(info.library, sizeof info.library, "OpenSHMEM %d.%d of Open MPI %d.%d.%d",
             SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION, OSHMEM_MAJOR_VERSION, OSHMEM_MINOR_VERSION,
             OSHMEM_RELEASE_VERSION);
    snprintf(info.layer, sizeof info.layer, "ucx"); /* the only one since Open MPI 4 */
#else
    snprintf(info.library, sizeof info.library, "OpenSHMEM %d.%d of %s", SHMEM_MAJOR_VERSION,
             SHMEM_MINOR_VERSION, SHMEM_VENDOR_STRING);
#endif
    return info;
}

const char *transport_variable(const Transport *transport, const char *name) {
    (void)transport;
    return getenv(name);
}

void transport_give_way(Transport *transport) {
    (void)transport; /* OpenSHMEM libraries take this from their launcher */
}

void transport_launcher_setting(int64_t bytes, char *text, size_t capacity) {
    snprintf(text, capacity, HEAP_VARIABLE "=%lldM", (long long)heap_mebibytes(bytes));
}

/* Collective. Over TCP, Open MPI deadlocks in shmem_finalize once there has been a second context:
 * every PE waits for that one's connections to close, and none serves the others' requests. */
static bool second_context_is_safe(Transport *transport) {
    if (!transport->engine)
        return true;
    static Chunk probe;
    Chunk copy;
    int64_t before = fabric_watch(true).tcp_bytes + fabric_watch(false).tcp_bytes;
    shmem_getmem(&copy, &probe, sizeof probe, (shmem_my_pe() + 1) % shmem_n_pes());
    int64_t after = fabric_watch(true).tcp_bytes + fabric_watch(false).tcp_bytes;
    uint64_t by_tcp = after - before >= (int64_t)sizeof probe;
    transport_reduce(transport, &by_tcp, 1, REDUCE_OR_WORDS);
    return !by_tcp;
}

char *transport_allocate(Transport *transport, const SegmentRequest *request, Error *error) {
    transport->free_after = allocate(request->slots, sizeof *transport->free_after);
    transport->halves[0].context = SHMEM_CTX_DEFAULT;
    transport->has_second_context =
        request->slots > 1 && second_context_is_safe(transport) &&
        shmem_ctx_create(SHMEM_CTX_SERIALIZED, &transport->halves[1].context) == 0;
    transport->segment = shmem_align(SEGMENT_ALIGNMENT, (size_t)request->bytes);
    SegmentRequest unshared = {request->bytes, .node_ranks = 1};
    if (!transport->segment)
        fail_for_small_heap(&unshared, heap_setting_bytes(getenv(HEAP_VARIABLE)), "oshrun", error);
    return transport->segment;
}

char *transport_peer_address(Transport *transport, int peer) {
    return shmem_ptr(transport->segment, peer);
}

void transport_reduce(Transport *transport, void *values, int count, Reduction reduction) {
    atomic_thread_fence(memory_order_seq_cst);
    for (int done = 0; done < count; done += CHUNK) {
        int length = (int)min64(CHUNK, count - done);
        uint64_t *chunk = (uint64_t *)values + done;
        transport->turn = !transport->turn;
        ReductionArrays *set = &reductions[transport->turn];
        memcpy(&set->contribution, chunk, length * sizeof *chunk);
        if (reduction == REDUCE_SUM_DOUBLES)
            shmem_double_sum_to_all(set->result.numbers, set->contribution.numbers, length, 0, 0,
                                    shmem_n_pes(), set->sum_work, set->sync);
        else
            shmem_longlong_or_to_all(set->result.words, set->contribution.words, length, 0, 0,
                                     shmem_n_pes(), set->or_work, set->sync);
        memcpy(chunk, &set->result, length * sizeof *chunk);
    }
    atomic_thread_fence(memory_order_seq_cst);
}

void transport_begin_round(Transport *transport, Arrivals arrivals, int slots) {
    (void)arrivals;
    transport->slots = slots;
    memset(transport->free_after, 0, (size_t)slots * sizeof *transport->free_after);
}

static Half *half_of(Transport *transport, int slot) {
    return &transport->halves[transport->has_second_context ? 2 * slot / transport->slots : 0];
}

static void complete(Half *half) {
    shmem_ctx_quiet(half->context);
    half->quiets++;
}

void transport_write(Transport *transport, int slot, const char *source, Piece piece) {
    Half *half = half_of(transport, slot);
    shmem_ctx_putmem_nbi(half->context, transport->segment + piece.offset, source,
                         (size_t)piece.bytes, piece.peer);
    transport->free_after[slot] = half->quiets + 1;
}

void transport_wait_source(Transport *transport, int slot) {
    if (half_of(transport, slot)->quiets < transport->free_after[slot])
        complete(half_of(transport, slot));
}

void transport_deliver(Transport *transport, const char *source, Piece piece) {
    shmem_putmem(transport->segment + piece.offset, source, (size_t)piece.bytes, piece.peer);
    shmem_quiet();
}

/* OpenSHMEM has no progress call. A test that fails is the nearest thing, but Open MPI's only reads
 * the word, so there this calls the engine that its waits call. */
void transport_progress(Transport *transport) {
    if (transport->engine)
        transport->engine();
    static long never_set;
    shmem_long_test(&never_set, SHMEM_CMP_NE, 0);
}

static void send_signal(Transport *transport, int peer, int channel) {
    (void)transport;
    atomic_thread_fence(memory_order_release);
    shmem_long_atomic_inc(&signals_arrived[channel], peer);
}

static void await_signal(Transport *transport, int channel) {
    shmem_long_wait_until(&signals_arrived[channel], SHMEM_CMP_GE,
                          ++transport->signals_taken[channel]);
    atomic_thread_fence(memory_order_acquire);
}

/* shmem_barrier takes only strides that are powers of two. */
void transport_end_round(Transport *transport, Group group) {
    complete(&transport->halves[0]);
    if (transport->has_second_context)
        complete(&transport->halves[1]);
    if (group.size == shmem_n_pes())
        shmem_barrier_all();
    else
        group_barrier(transport, group, (Signals){send_signal, await_signal});
}

void transport_all_to_all(Transport *transport, const AllToAll *exchange) {
    all_to_all_by_writes(transport, transport->segment, exchange);
}
