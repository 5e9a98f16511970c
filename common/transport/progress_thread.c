/* One lock keeps the thread and the caller out of the library together, so a library need only
 * allow calls from several threads in turn. A call that blocks holds the lock, and makes progress
 * itself. */
#include "transport/progress_thread.h"

#include "base/memory.h"
#include "transport/agreement.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    Transport transport;
    TransportTable table;
    Transport *real;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_bool wanted; /* by the caller, who goes first */
    bool in_round, ending;
    struct timespec pause;
} Driven;

static void *drive(void *state) {
    Driven *d = state;
    pthread_mutex_lock(&d->lock);
    while (!d->ending) {
        if (!d->in_round) {
            pthread_cond_wait(&d->changed, &d->lock);
            continue;
        }
        d->real->table->progress(d->real);
        pthread_mutex_unlock(&d->lock);
        if (d->pause.tv_nsec)
            nanosleep(&d->pause, NULL);
        else
            do
                sched_yield();
            while (atomic_load(&d->wanted));
        pthread_mutex_lock(&d->lock);
    }
    pthread_mutex_unlock(&d->lock);
    return NULL;
}

static Transport *enter(Transport *transport) {
    Driven *d = (Driven *)transport;
    atomic_store(&d->wanted, true);
    pthread_mutex_lock(&d->lock);
    atomic_store(&d->wanted, false);
    return d->real;
}

static void leave(Transport *transport) {
    Driven *d = (Driven *)transport;
    transport->failed = d->real->failed;
    pthread_mutex_unlock(&d->lock);
}

#define LOCKED(call, ...)                                                                          \
    do {                                                                                           \
        Transport *real = enter(transport);                                                        \
        real->table->call(real, ##__VA_ARGS__);                                                    \
        leave(transport);                                                                          \
    } while (0)

static void set_in_round(Transport *transport, bool in_round) {
    enter(transport);
    ((Driven *)transport)->in_round = in_round;
    pthread_cond_signal(&((Driven *)transport)->changed);
    leave(transport);
}

static char *attach(Transport *transport, const SegmentRequest *request, Error *error) {
    Transport *real = enter(transport);
    char *segment = real->table->attach(real, request, error);
    memcpy(transport->layer, real->layer, sizeof transport->layer);
    leave(transport);
    return segment;
}

static char *peer_address(Transport *transport, int peer) {
    Transport *real = ((Driven *)transport)->real;
    return real->table->peer_address(real, peer);
}

static void stop_thread(Driven *d) {
    enter(&d->transport);
    d->ending = true;
    pthread_cond_signal(&d->changed);
    leave(&d->transport);
    pthread_join(d->thread, NULL);
}

static void close_driven(Transport *transport) {
    stop_thread((Driven *)transport);
    transport_release(((Driven *)transport)->real);
}

static void reduce(Transport *transport, void *values, int count, Reduction reduction) {
    LOCKED(reduce, values, count, reduction);
}

static void begin_round(Transport *transport, Arrivals arrivals, int slots) {
    if (((Driven *)transport)->real->table->begin_round)
        LOCKED(begin_round, arrivals, slots);
    set_in_round(transport, true);
}

static void write_piece(Transport *transport, int slot, const char *source, Piece piece) {
    LOCKED(write, slot, source, piece);
}

static void wait_source(Transport *transport, int slot) {
    LOCKED(wait_source, slot);
}

static void deliver(Transport *transport, const char *source, Piece piece) {
    LOCKED(deliver, source, piece);
}

static void progress(Transport *transport) {
    LOCKED(progress);
}

static void start_all_to_all(Transport *transport, int slot, const AllToAll *exchange) {
    LOCKED(start_all_to_all, slot, exchange);
}

static bool try_channels(Transport *transport, bool *leave_early, Error *error) {
    Transport *real = enter(transport);
    bool work = real->table->try_channels(real, leave_early, error);
    leave(transport);
    return work;
}

static void open_channels(Transport *transport, const AllToAll *exchange) {
    LOCKED(open_channels, exchange);
}

static void mark_ready(Transport *transport, int member, int64_t first_part, int64_t parts) {
    LOCKED(mark_ready, member, first_part, parts);
}

static void end_round(Transport *transport, Group group) {
    set_in_round(transport, false);
    LOCKED(end_round, group);
}

static void complete(Transport *transport, Group group) {
    set_in_round(transport, false);
    LOCKED(complete, group);
}

static void send_signal(Transport *transport, Group group, int64_t offset, unsigned char value) {
    LOCKED(signal, group, offset, value);
}

static void order(Transport *transport) {
    LOCKED(order);
}

/* It has no blocking all-to-all, during which a thread would have nothing to do. */
static TransportTable table_around(const TransportTable *real) {
    return (TransportTable){
        .attach = attach,
        .close = close_driven,
        .reduce = reduce,
        .write = write_piece,
        .wait_source = wait_source,
        .deliver = deliver,
        .progress = progress,
        .end_round = end_round,
        .begin_round = begin_round,
        .peer_address = real->peer_address ? peer_address : NULL,
        .start_all_to_all = real->start_all_to_all ? start_all_to_all : NULL,
        .try_channels = real->try_channels ? try_channels : NULL,
        .open_channels = open_channels,
        .mark_ready = mark_ready,
        .complete = real->complete ? complete : NULL,
        .signal = real->signal ? send_signal : NULL,
        .order = real->order ? order : NULL,
        .largest_collective = real->largest_collective,
        .two_sided = real->two_sided,
        .has_heap = real->has_heap,
    };
}

static Driven *start_thread(Transport *real, int pause, Error *error) {
    Driven *d = try_allocate(1, sizeof *d);
    if (!d) {
        fail_for_tables(error);
        return NULL;
    }
    *d = (Driven){.transport = {.table = &d->table, .rank = real->rank, .size = real->size},
                  .table = table_around(real->table),
                  .real = real,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .changed = PTHREAD_COND_INITIALIZER,
                  .pause.tv_nsec = 1000L * pause};
    int code = pthread_create(&d->thread, NULL, drive, d);
    if (code == 0)
        return d;
    fail(error, FTB_NO_MEMORY, "cannot start the progress thread: %s; raise ulimit -u or ulimit -v",
         strerror(code));
    free(d);
    return NULL;
}

Transport *with_progress_thread(Transport *real, int pause, Error *error) {
    bool allowed =
        real->table->allows_thread
            ? real->table->allows_thread(real, error)
            : fail(error, FTB_UNSUPPORTED,
                   "this transport cannot be called from the thread that `progress` thread needs");
    Driven *d = allowed ? start_thread(real, pause, error) : NULL;
    if (agree(real, error) && d)
        return &d->transport;
    if (d)
        stop_thread(d);
    free(d);
    return real;
}
