/* OpenSHMEM 1.4: non-blocking puts into the symmetric heap. */
#include "transport.h"

#include "base/integers.h"
#include "base/memory.h"
#include "job/heap.h"
#include "job/launch.h"

#include <shmem.h>
#include <stdio.h>
#include <string.h>

enum { CHUNK = 2048, WORK_SIZE = CHUNK / 2 + 1 + SHMEM_REDUCE_MIN_WRKDATA_SIZE };

typedef union {
    double numbers[CHUNK];
    long long words[CHUNK];
} Chunk;

/* Collectives work on symmetric memory, which static data is. */
static Chunk contribution, result;
static double sum_work[WORK_SIZE];
static long long or_work[WORK_SIZE];
static long reduce_sync[SHMEM_REDUCE_SYNC_SIZE];

struct Transport {
    char *segment;
    /* Puts can only be completed all together, so a slot notes how many quiets preceded its put. */
    int64_t quiets;
    int64_t *free_after;
};

bool transport_launched(void) {
    return started_by_process_manager();
}

// NOLINTNEXTLINE(readability-non-const-parameter): other transports change argc
Transport *transport_start(int *argc, char ***argv, bool threads, Error *error) {
    (void)argc, (void)argv;
#ifdef OSHMEM_MAJOR_VERSION
    setenv("OMPI_MCA_memory", "^patcher", 0); /* with it, Open MPI 4 crashes in shmem_finalize */
#endif
    int wanted = threads ? SHMEM_THREAD_FUNNELED : SHMEM_THREAD_SINGLE;
    int granted = SHMEM_THREAD_SINGLE;
    shmem_init_thread(wanted, &granted);
    if (granted < wanted)
        fail(error, STATUS_RUNTIME,
             "this OpenSHMEM does not grant SHMEM_THREAD_FUNNELED; leave out --threads");
    for (int i = 0; i < SHMEM_REDUCE_SYNC_SIZE; i++)
        reduce_sync[i] = SHMEM_SYNC_VALUE;
    return allocate(1, sizeof(Transport));
}

void transport_stop(Transport *transport, int status) {
    (void)transport;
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
    /* Confined to TCP, UCX has no way to put but by messages. */
    const char *layers = getenv("UCX_TLS");
    TransportInfo info = {"shmem", "default",
                          .emulated = layers && (strcmp(layers, "tcp,self") == 0 ||
                                                 strcmp(layers, "self,tcp") == 0 ||
                                                 strcmp(layers, "tcp") == 0)};
#ifdef OSHMEM_MAJOR_VERSION
    snprintf(info.library, sizeof info.library, "OpenSHMEM %d.%d of Open MPI %d.%d.%d",
             SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION, OSHMEM_MAJOR_VERSION, OSHMEM_MINOR_VERSION,
             OSHMEM_RELEASE_VERSION);
#else
    snprintf(info.library, sizeof info.library, "OpenSHMEM %d.%d of %s", SHMEM_MAJOR_VERSION,
             SHMEM_MINOR_VERSION, SHMEM_VENDOR_STRING);
#endif
    return info;
}

void transport_launcher_setting(int64_t bytes, char *text, size_t capacity) {
#ifdef OSHMEM_MAJOR_VERSION
    const char *name = "SHMEM_SYMMETRIC_HEAP_SIZE"; /* Open MPI 4 ignores the standard's name */
#else
    const char *name = "SHMEM_SYMMETRIC_SIZE";
#endif
    snprintf(text, capacity, "%s=%lldM", name, (long long)heap_mebibytes(bytes));
}

char *transport_allocate(Transport *transport, const SegmentRequest *request, Error *error) {
    transport->free_after = allocate(request->slots, sizeof *transport->free_after);
    transport->segment = shmem_align(SEGMENT_ALIGNMENT, (size_t)request->bytes);
    if (!transport->segment)
        fail_for_small_heap(request->bytes, "oshrun", error);
    return transport->segment;
}

char *transport_peer_address(Transport *transport, int peer) {
    return shmem_ptr(transport->segment, peer);
}

void transport_reduce(Transport *transport, void *values, int count, Reduction reduction) {
    (void)transport;
    for (int done = 0; done < count; done += CHUNK) {
        int length = (int)min64(CHUNK, count - done);
        uint64_t *chunk = (uint64_t *)values + done;
        shmem_barrier_all(); /* the work arrays may still be in use by the last reduction */
        memcpy(&contribution, chunk, length * sizeof *chunk);
        if (reduction == REDUCE_SUM_DOUBLES)
            shmem_double_sum_to_all(result.numbers, contribution.numbers, length, 0, 0,
                                    shmem_n_pes(), sum_work, reduce_sync);
        else
            shmem_longlong_or_to_all(result.words, contribution.words, length, 0, 0, shmem_n_pes(),
                                     or_work, reduce_sync);
        memcpy(chunk, &result, length * sizeof *chunk);
    }
}

void transport_begin_round(Transport *transport, Arrivals arrivals, int slots) {
    (void)transport, (void)arrivals, (void)slots;
}

void transport_write(Transport *transport, int slot, const char *source, Piece piece) {
    shmem_putmem_nbi(transport->segment + piece.offset, source, (size_t)piece.bytes, piece.peer);
    transport->free_after[slot] = transport->quiets + 1;
}

void transport_wait_source(Transport *transport, int slot) {
    if (transport->quiets >= transport->free_after[slot])
        return;
    shmem_quiet();
    transport->quiets++;
}

void transport_deliver(Transport *transport, const char *source, Piece piece) {
    shmem_putmem(transport->segment + piece.offset, source, (size_t)piece.bytes, piece.peer);
    shmem_quiet();
}

/* OpenSHMEM has no progress call. A test that fails is the nearest thing. */
void transport_progress(Transport *transport) {
    (void)transport;
    static long never_set;
    shmem_long_test(&never_set, SHMEM_CMP_NE, 0);
}

void transport_end_round(Transport *transport) {
    shmem_barrier_all(); /* which completes all puts */
    transport->quiets++;
}

void transport_all_to_all(Transport *transport, const AllToAll *exchange) {
    all_to_all_by_writes(transport, transport->segment, exchange);
}
