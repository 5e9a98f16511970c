/* OpenSHMEM 1.4: non-blocking puts into the symmetric heap. */
#include "transport.h"

#include "base/integers.h"
#include "base/memory.h"
#include "job/group_barrier.h"
#include "job/heap.h"
#include "job/launch.h"
#include "job/room.h"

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
    int turn;            /* of the reductions */
    long signals_taken[BARRIER_CHANNELS];
};

#ifdef OSHMEM_MAJOR_VERSION
#define HEAP_VARIABLE "SHMEM_SYMMETRIC_HEAP_SIZE" /* Open MPI ignores the standard's name */
#else
#define HEAP_VARIABLE "SHMEM_SYMMETRIC_SIZE"
#endif

bool transport_launched(void) {
    return started_by_process_manager();
}

// NOLINTNEXTLINE(readability-non-const-parameter): other transports change argc
Transport *transport_start(int *argc, char ***argv, bool threads, Error *error) {
    (void)argc, (void)argv;
#ifdef OSHMEM_MAJOR_VERSION
    setenv("OMPI_MCA_memory", "^patcher", 0); /* with it, Open MPI 4 crashes in shmem_finalize */
#endif
    Error no_room = {0}; /* the library maps its heap as it starts, and crashes if it cannot */
    if (!check_address_space(heap_setting_bytes(getenv(HEAP_VARIABLE)), 1, &no_room)) {
        error_print(&no_room);
        exit(no_room.status);
    }
    for (int i = 0; i < SHMEM_REDUCE_SYNC_SIZE; i++)
        reductions[0].sync[i] = reductions[1].sync[i] = SHMEM_SYNC_VALUE;
    int wanted = threads ? SHMEM_THREAD_FUNNELED : SHMEM_THREAD_SINGLE;
    int granted = SHMEM_THREAD_SINGLE;
    shmem_init_thread(wanted, &granted);
    if (granted < wanted)
        fail(error, STATUS_RUNTIME,
             "this OpenSHMEM does not grant SHMEM_THREAD_FUNNELED; leave out --threads");
    return allocate(1, sizeof(Transport));
}

/* Over TCP, Open MPI deadlocks in shmem_finalize on a second context's connections that were never
 * used: each PE waits for them to be set up, and none serves the others' requests. */
static void use_every_connection(shmem_ctx_t context) {
    static long nowhere;
    for (int pe = 0; pe < shmem_n_pes(); pe++)
        shmem_ctx_long_p(context, &nowhere, 0, pe);
    shmem_ctx_quiet(context);
}

void transport_stop(Transport *transport, int status) {
    if (transport->has_second_context) {
        use_every_connection(transport->halves[1].context);
        shmem_ctx_destroy(transport->halves[1].context);
    }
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

char *transport_allocate(Transport *transport, const SegmentRequest *request, Error *error) {
    transport->free_after = allocate(request->slots, sizeof *transport->free_after);
    transport->halves[0].context = transport->halves[1].context = SHMEM_CTX_DEFAULT;
    shmem_ctx_t second;
    transport->has_second_context =
        request->slots > 1 && shmem_ctx_create(SHMEM_CTX_SERIALIZED, &second) == 0;
    if (transport->has_second_context)
        transport->halves[1].context = second;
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
    return &transport->halves[2 * slot / transport->slots];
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
    (void)transport;
#ifdef OSHMEM_MAJOR_VERSION
    extern int opal_progress(void) __attribute__((weak));
    if (opal_progress)
        opal_progress();
#endif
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
    complete(&transport->halves[1]);
    if (group.size == shmem_n_pes())
        shmem_barrier_all();
    else
        group_barrier(transport, group, (Signals){send_signal, await_signal});
}

void transport_all_to_all(Transport *transport, const AllToAll *exchange) {
    all_to_all_by_writes(transport, transport->segment, exchange);
}
