/* FAULT=delay: every completion comes as late as transport.h allows. A source is read only when it
 * is waited for, and is NaN afterwards. A landing place is NaN until the round ends, and only then
 * does the real transport move anything. A signal leaves with the rank's next poll or wait.
 * The parts of a partitioned message are NaN at first, and are read the moment they are marked.
 * With BEHIND set, the last rank also dawdles before it completes its writes, and before it reads.
 */
#include "wrapper.h"

#include "check.h"
#include "runtime/allocate.h"
#include "transport/agreement.h"

#include <string.h>
#include <unistd.h>

typedef struct Held Held;
struct Held {
    Piece piece;
    char *source;
    char *copy;         /* NULL until the source is read */
    int64_t part_bytes; /* if it is partitioned */
    Held *next;
};

typedef struct {
    Held *first, **last;
} Queue;

typedef struct {
    Queue outgoing, incoming;
    Held **by_slot, **by_member;
    int slots;
    struct {
        Group group;
        int64_t offset;
        unsigned char value;
    } signal; /* if its group has a size */
} Delays;

static Delays *delays_of(Transport *transport) {
    return ((Wrapper *)transport)->state;
}

static Held *append(Queue *queue, Piece piece, const char *source) {
    Held *held = *queue->last = allocate(1, sizeof *held);
    *held = (Held){.piece = piece, .source = (char *)source};
    queue->last = &held->next;
    return held;
}

static bool take(void *state, Piece *piece) {
    Queue *queue = state;
    Held *held = queue->first;
    if (!held)
        return false;
    *piece = held->piece;
    queue->first = held->next;
    free(held->copy);
    free(held);
    return true;
}

static void read_source(Held *held) {
    if (!held || held->copy)
        return;
    held->copy = memcpy(allocate(held->piece.bytes, 1), held->source, (size_t)held->piece.bytes);
    fill_with_nan(held->source, held->piece.bytes);
}

static void release_signal(Transport *transport) {
    Delays *delays = delays_of(transport);
    if (delays->signal.group.size)
        real_of(transport)->table->signal(real_of(transport), delays->signal.group,
                                          delays->signal.offset, delays->signal.value);
    delays->signal.group.size = 0;
}

static void hold_signal(Transport *transport, Group group, int64_t offset, unsigned char value) {
    release_signal(transport);
    delays_of(transport)->signal.group = group;
    delays_of(transport)->signal.offset = offset;
    delays_of(transport)->signal.value = value;
    if (offset % 2 && getenv("BEHIND") && transport->rank == transport->size - 1) {
        release_signal(transport); /* so that its peers can run ahead */
        usleep(20000);
    }
}

/* A rank that blocks anywhere in the library makes progress. */
static void reduce(Transport *transport, void *values, int count, Reduction reduction) {
    release_signal(transport);
    real_of(transport)->table->reduce(real_of(transport), values, count, reduction);
}

static void await_piece(Transport *transport, Piece piece) {
    fill_with_nan(((Wrapper *)transport)->segment + piece.offset, piece.bytes);
    append(&delays_of(transport)->incoming, piece, NULL);
}

static void begin_round(Transport *transport, Arrivals arrivals, int slots) {
    Delays *delays = delays_of(transport);
    *delays = (Delays){.signal = delays->signal,
                       .outgoing.last = &delays->outgoing.first,
                       .incoming.last = &delays->incoming.first,
                       .by_slot = allocate(slots, sizeof(Held *)),
                       .slots = slots};
    for (Piece piece; arrivals.next(arrivals.state, &piece);)
        await_piece(transport, piece);
}

static void write_piece(Transport *transport, int slot, const char *source, Piece piece) {
    Delays *delays = delays_of(transport);
    CHECK(slot >= 0 && slot < delays->slots && !delays->by_slot[slot]);
    delays->by_slot[slot] = append(&delays->outgoing, piece, source);
}

static void wait_source(Transport *transport, int slot) {
    read_source(delays_of(transport)->by_slot[slot]);
    delays_of(transport)->by_slot[slot] = NULL;
}

static void deliver(Transport *transport, const char *source, Piece piece) {
    read_source(append(&delays_of(transport)->outgoing, piece, source));
}

static bool try_channels(Transport *transport, bool *leave_early, Error *error) {
    (void)transport, (void)error;
    *leave_early = true;
    return true;
}

static void open_channels(Transport *transport, const AllToAll *exchange) {
    Delays *delays = delays_of(transport);
    char *segment = ((Wrapper *)transport)->segment;
    delays->by_member = allocate(exchange->group.size, sizeof(Held *));
    for (int member = 0; member < exchange->group.size; member++) {
        const BlockPair *block = &exchange->blocks[member];
        if (block->in.bytes)
            await_piece(transport, block->in);
        if (!block->out.bytes)
            continue;
        CHECK(block->out.bytes % block->out_part == 0);
        Held *held = append(&delays->outgoing, block->out, segment + block->out_source);
        fill_with_nan(held->source, held->piece.bytes);
        read_source(held);
        held->part_bytes = block->out_part;
        delays->by_member[member] = held;
    }
}

/* A part that is marked twice, or never, arrives as NaN too. */
static void mark_ready(Transport *transport, int member, int64_t first_part, int64_t parts) {
    const Held *held = delays_of(transport)->by_member[member];
    CHECK(held != NULL);
    int64_t start = first_part * held->part_bytes;
    int64_t bytes = parts * held->part_bytes;
    CHECK(start >= 0 && bytes > 0 && start + bytes <= held->piece.bytes);
    memcpy(held->copy + start, held->source + start, (size_t)bytes);
    fill_with_nan(held->source + start, bytes);
}

static void progress(Transport *transport) {
    release_signal(transport);
    real_of(transport)->table->progress(real_of(transport));
}

static void move_everything(Transport *transport) {
    Delays *delays = delays_of(transport);
    Transport *real = real_of(transport);
    for (int slot = 0; slot < delays->slots; slot++)
        wait_source(transport, slot);
    real_begin_round(transport, (Arrivals){.next = take, .state = &delays->incoming}, 1);
    Piece piece;
    for (const Held *held; (held = delays->outgoing.first); take(&delays->outgoing, &piece)) {
        memcpy(held->source, held->copy, (size_t)held->piece.bytes);
        real->table->write(real, 0, held->source, held->piece);
        real->table->wait_source(real, 0);
        fill_with_nan(held->source, held->piece.bytes);
    }
}

static void forget_round(Delays *delays) {
    for (Piece piece; take(&delays->incoming, &piece);)
        continue;
    free(delays->by_slot);
    free(delays->by_member);
    *delays = (Delays){.signal = delays->signal};
}

static void end_round(Transport *transport, Group group) {
    transport_barrier(real_of(transport)); /* all landing places are NaN by now */
    move_everything(transport);
    real_of(transport)->table->end_round(real_of(transport), group);
    forget_round(delays_of(transport));
}

static void complete(Transport *transport, Group group) {
    release_signal(transport);
    if (getenv("BEHIND") && transport->rank == transport->size - 1)
        usleep(20000);
    move_everything(transport);
    real_of(transport)->table->complete(real_of(transport), group);
    forget_round(delays_of(transport));
}

void add_delays(Wrapper *wrapper) {
    wrapper->state = allocate(1, sizeof(Delays));
    wrapper->table.begin_round = begin_round;
    wrapper->table.write = write_piece;
    wrapper->table.wait_source = wait_source;
    wrapper->table.deliver = deliver;
    wrapper->table.progress = progress;
    wrapper->table.end_round = end_round;
    wrapper->table.reduce = reduce;
    wrapper->table.complete = wrapper->table.two_sided ? NULL : complete;
    wrapper->table.signal = wrapper->table.two_sided ? NULL : hold_signal;
    wrapper->table.try_channels = wrapper->table.two_sided ? try_channels : NULL;
    wrapper->table.open_channels = open_channels;
    wrapper->table.mark_ready = mark_ready;
}
