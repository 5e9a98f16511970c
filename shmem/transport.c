/* OpenSHMEM 1.4: non-blocking puts into the symmetric heap. */
#include "open.h"

#include "base/integers.h"
#include "base/memory.h"
#include "machine/sockets.h"
#include "transport/agreement.h"
#include "transport/group_barrier.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VALUES = 2048, WORK_SIZE = MOST_VALUES / 2 + 1 + SHMEM_REDUCE_MIN_WRKDATA_SIZE };

typedef union {
    double numbers[MOST_VALUES];
    long long words[MOST_VALUES];
} Values;

/* A reduction's arrays are free on all PEs once the next one has ended anywhere, so two sets in
 * turn need no barrier. */
typedef struct {
    Values contribution, result;
    double number_work[WORK_SIZE];
    long long word_work[WORK_SIZE];
    long sync[SHMEM_REDUCE_SYNC_SIZE];
} ReductionArrays;

/* On the symmetric heap, since a shared library's static data is not symmetric. */
typedef struct {
    ReductionArrays reductions[2];
    long signals_arrived[BARRIER_CHANNELS];
    long never_set;
} Control;

/* A context's puts can only be completed all together. So each half of the ring has its own, and
 * freeing one half leaves the newer puts of the other in flight. */
typedef struct {
    shmem_ctx_t context;
    int64_t quiets;
} Half;

typedef struct {
    Transport transport;
    Control *control;
    char *segment;
    bool owns_segment;
    Half halves[2];
    bool has_second_context;
    int slots;
    int64_t *free_after; /* by slot: the quiets of its half that complete its put */
    int (*engine)(void); /* see `progress` */
    int turn;            /* of the reductions */
    long signals_taken[BARRIER_CHANNELS];
} Symmetric;

const HeapSetting symmetric_heap = {
    .launcher = "oshrun", .before = HEAP_VARIABLE "=", .after = "M"};

static bool fail_for_heap(int64_t bytes, Error *error) {
    SegmentRequest unshared = {.bytes = bytes, .node_ranks = 1};
    return fail_for_small_heap(&unshared, &symmetric_heap,
                               heap_setting_bytes(getenv(HEAP_VARIABLE)), 0, error);
}

/* Collective. Over TCP, Open MPI deadlocks in shmem_finalize once there has been a second context:
 * every PE waits for that one's connections to close, and none serves the others' requests. */
static bool second_context_is_safe(Symmetric *t) {
    if (!t->engine)
        return true;
    Values copy;
    int64_t before = tcp_bytes_received();
    shmem_getmem(&copy, &t->control->reductions[0].result, sizeof copy,
                 (t->transport.rank + 1) % t->transport.size);
    return holds_on_all(&t->transport, tcp_bytes_received() - before < (int64_t)sizeof copy);
}

static int thread_level(void) {
    int level = SHMEM_THREAD_SINGLE;
    shmem_query_thread(&level);
    return level;
}

/* Collective. All transports share one, which shmem_finalize frees: Open MPI keeps those that are
 * destroyed. Transports take turns, so none waits for another's puts. */
static bool find_second_context(Symmetric *t) {
    static shmem_ctx_t context;
    static bool tried, exists;
    long options = thread_level() == SHMEM_THREAD_MULTIPLE ? 0 : SHMEM_CTX_SERIALIZED;
    exists |= !tried && second_context_is_safe(t) && shmem_ctx_create(options, &context) == 0;
    tried = true;
    t->halves[1].context = context;
    return exists;
}

static bool is_symmetric(const char *memory, int64_t bytes, int peer) {
    return shmem_addr_accessible(memory, peer) && shmem_addr_accessible(memory + bytes - 1, peer);
}

/* Each PE puts to where its own segment lies, so all must have named the same object. */
static void check_handed_over(Symmetric *t, const SegmentRequest *request, Error *error) {
    int64_t place = (int64_t)((uintptr_t)request->memory - (uintptr_t)t->control);
    bool same = first_difference(&t->transport, &place, 1) < 0;
    if (!same ||
        !is_symmetric(request->memory, request->bytes, (t->transport.rank + 1) % t->transport.size))
        fail(error, FTB_BAD_ARGUMENT,
             "the memory handed over must be one object from the symmetric heap, on all PEs");
}

static char *attach(Transport *transport, const SegmentRequest *request, Error *error) {
    Symmetric *t = (Symmetric *)transport;
    t->free_after = try_allocate(request->slots, sizeof *t->free_after);
    if (!t->free_after)
        fail_for_tables(error);
    t->has_second_context = request->slots > 1 && find_second_context(t);
    t->owns_segment = !request->memory;
    t->segment =
        request->memory ? request->memory : shmem_align(SEGMENT_ALIGNMENT, (size_t)request->bytes);
    if (request->memory)
        check_handed_over(t, request, error);
    if (!t->segment)
        fail_for_heap(request->bytes, error);
    return t->segment;
}

static void close_transport(Transport *transport) {
    Symmetric *t = (Symmetric *)transport;
    if (t->owns_segment && t->segment)
        shmem_free(t->segment);
    shmem_free(t->control);
    free(t->free_after);
}

static char *peer_address(Transport *transport, int peer) {
    return shmem_ptr(((Symmetric *)transport)->segment, peer);
}

static void reduce(Transport *transport, void *values, int count, Reduction reduction) {
    Symmetric *t = (Symmetric *)transport;
    atomic_thread_fence(memory_order_seq_cst);
    for (int done = 0; done < count; done += MOST_VALUES) {
        int length = (int)min64(MOST_VALUES, count - done);
        uint64_t *chunk = (uint64_t *)values + done;
        t->turn = !t->turn;
        ReductionArrays *set = &t->control->reductions[t->turn];
        memcpy(&set->contribution, chunk, length * sizeof *chunk);
        if (reduction == REDUCE_OR_WORDS)
            shmem_longlong_or_to_all(set->result.words, set->contribution.words, length, 0, 0,
                                     transport->size, set->word_work, set->sync);
        else
            (reduction == REDUCE_SUM_DOUBLES ? shmem_double_sum_to_all : shmem_double_max_to_all)(
                set->result.numbers, set->contribution.numbers, length, 0, 0, transport->size,
                set->number_work, set->sync);
        memcpy(chunk, &set->result, length * sizeof *chunk);
    }
    atomic_thread_fence(memory_order_seq_cst);
}

static void begin_round(Transport *transport, Arrivals arrivals, int slots) {
    Symmetric *t = (Symmetric *)transport;
    (void)arrivals;
    t->slots = slots;
    memset(t->free_after, 0, (size_t)slots * sizeof *t->free_after);
}

static Half *half_of(Symmetric *t, int slot) {
    return &t->halves[t->has_second_context ? 2 * slot / t->slots : 0];
}

static void quiet(Half *half) {
    shmem_ctx_quiet(half->context);
    half->quiets++;
}

static void write_piece(Transport *transport, int slot, const char *source, Piece piece) {
    Symmetric *t = (Symmetric *)transport;
    Half *half = half_of(t, slot);
    shmem_ctx_putmem_nbi(half->context, t->segment + piece.offset, source, (size_t)piece.bytes,
                         piece.peer);
    t->free_after[slot] = half->quiets + 1;
}

static void wait_source(Transport *transport, int slot) {
    Symmetric *t = (Symmetric *)transport;
    if (half_of(t, slot)->quiets < t->free_after[slot])
        quiet(half_of(t, slot));
}

static void deliver(Transport *transport, const char *source, Piece piece) {
    shmem_putmem(((Symmetric *)transport)->segment + piece.offset, source, (size_t)piece.bytes,
                 piece.peer);
    shmem_quiet();
}

/* OpenSHMEM has no progress call. A test that fails is the nearest thing, but Open MPI's only reads
 * the word, so there this calls the engine that its waits call. */
static void progress(Transport *transport) {
    Symmetric *t = (Symmetric *)transport;
    if (t->engine)
        t->engine();
    shmem_long_test(&t->control->never_set, SHMEM_CMP_NE, 0);
}

static void send_signal(Transport *transport, int peer, int channel) {
    atomic_thread_fence(memory_order_release);
    shmem_long_atomic_inc(&((Symmetric *)transport)->control->signals_arrived[channel], peer);
}

static void await_signal(Transport *transport, int channel) {
    Symmetric *t = (Symmetric *)transport;
    shmem_long_wait_until(&t->control->signals_arrived[channel], SHMEM_CMP_GE,
                          ++t->signals_taken[channel]);
    atomic_thread_fence(memory_order_acquire);
}

static void complete(Transport *transport, Group group) {
    Symmetric *t = (Symmetric *)transport;
    (void)group;
    quiet(&t->halves[0]);
    if (t->has_second_context)
        quiet(&t->halves[1]);
}

/* Open MPI has no working shmem_put_signal. */
static void set_bytes(Transport *transport, Group group, int64_t offset, unsigned char value) {
    for (int shift = 1; shift < group.size; shift++)
        shmem_char_p(((Symmetric *)transport)->segment + offset, (char)value,
                     group_rank(group, (group.me + shift) % group.size));
}

static bool allows_thread(Transport *transport, Error *error) {
    (void)transport;
    int needed = level_for_progress_thread();
    return thread_level() >= needed ||
           fail(error, FTB_UNSUPPORTED,
                "`progress` thread needs SHMEM_THREAD_%s here, and shmem_init_thread has granted "
                "less",
                needed == SHMEM_THREAD_MULTIPLE ? "MULTIPLE" : "SERIALIZED");
}

/* shmem_barrier takes only strides that are powers of two. */
static void end_round(Transport *transport, Group group) {
    complete(transport, group);
    if (group.size == transport->size)
        shmem_barrier_all();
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

Transport *symmetric_open(Error *error) {
    Symmetric t = {.transport = {.table = &table, .rank = shmem_my_pe(), .size = shmem_n_pes()},
                   .control = shmem_malloc(sizeof(Control)), /* fails on all PEs, or on none */
                   .halves[0].context = SHMEM_CTX_DEFAULT,
                   .engine = (int (*)(void))dlsym(RTLD_DEFAULT, "opal_progress")};
    if (!t.control) {
        fail_for_heap(sizeof(Control), error);
        return NULL;
    }
    memset(t.control, 0, sizeof *t.control);
    for (int i = 0; i < SHMEM_REDUCE_SYNC_SIZE; i++)
        t.control->reductions[0].sync[i] = t.control->reductions[1].sync[i] = SHMEM_SYNC_VALUE;
    shmem_barrier_all();
    return transport_keep(&t.transport, sizeof t, error);
}
