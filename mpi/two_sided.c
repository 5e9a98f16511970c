/* Two-sided MPI: MPI_Isend into receives that are preposted at their final place.
 *
 * One tag serves all messages, since MPI keeps the order between two ranks. All of a round's
 * receives are posted at its start, in the order in which they are sent. Only a round of more than
 * `most_receives` posts the rest as earlier ones finish, whichever those are, and every wait serves
 * that. So the earliest unfinished message of the job always has both its ends posted. */
#include "base/integers.h"
#include "base/memory.h"
#include "channels.h"
#include "collective.h"
#include "node_memory.h"
#include "transport/agreement.h"

#include <stdlib.h>
#include <unistd.h>

/* For one rank, since libraries search their posted receives. Tests lower this. The
 * simulator lifts it, since its clock stands still in the loops that post the rest. */
#ifndef MOST_RECEIVES
#define MOST_RECEIVES 4096
#endif

/* For a node, since a card that matches them holds only so many: 16,000 or more on Slingshot. */
#define MOST_NODE_RECEIVES (3 * (int64_t)MOST_RECEIVES)

enum { TAG = 1, FIRST_ROOM = 4096 };

typedef struct {
    Ranks ranks;
    char *segment;
    int64_t allocated; /* the segment's bytes, unless it was handed over */
    char **mapped;     /* by rank: its segment, or NULL */
    MPI_Request *sends, *receives;
    Collectives collectives;
    Channels channels;
    Allocations allocations;
    int slots;
    int most;           /* that the receives may grow to */
    int room, used;     /* how many receives there are, and how many this round uses */
    int hand;           /* the receive to test next */
    Arrivals arrivals;  /* `next` is NULL once all are posted */
    Piece unposted;     /* the rest of an arrival that is being split */
    bool marker_is_due; /* see `deliver` */
    int last_slot;
} TwoSided;

/* The ranks outside a plan's communicator may be making plans of their own on this node. */
static int most_receives(const Transport *transport, int node_ranks) {
    int world = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &world);
    int64_t others = world - transport->size;
    int64_t sharers = max64(node_ranks, min64(node_ranks + others, sysconf(_SC_NPROCESSORS_ONLN)));
    return (int)max64(1, min64(MOST_RECEIVES, MOST_NODE_RECEIVES / max64(1, sharers)));
}

static char *attach(Transport *transport, const SegmentRequest *request, Error *error) {
    TwoSided *t = (TwoSided *)transport;
    t->sends = allocate_in(&t->allocations, request->slots, sizeof(MPI_Request));
    t->most = most_receives(transport, request->node_ranks);
    t->room = (int)min64(t->most, FIRST_ROOM);
    t->receives = try_allocate(t->room, sizeof(MPI_Request));
    collectives_create(&t->collectives, &t->allocations, transport->size, request->collectives);
    t->mapped = allocate_in(&t->allocations, transport->size, sizeof *t->mapped);
    if (t->allocations.failed || !t->receives)
        fail_for_tables(error);
    if (!agree(transport, error))
        return NULL;
    for (int i = 0; i < request->slots; i++)
        t->sends[i] = MPI_REQUEST_NULL;
    t->allocated = request->memory ? 0 : request->bytes;
    if (request->direct && !request->memory)
        map_node_segments(&t->ranks, request, t->mapped);
    t->segment = request->memory ? request->memory : t->mapped[transport->rank];
    t->mapped[transport->rank] = NULL;
    if (!t->segment)
        t->segment = allocate_segment(request->bytes, error);
    return t->segment;
}

static char *peer_address(Transport *transport, int peer) {
    return ((TwoSided *)transport)->mapped[peer];
}

static void close_transport(Transport *transport) {
    TwoSided *t = (TwoSided *)transport;
    if (mpi_is_running())
        collectives_forget(&t->collectives);
    channels_free(&t->channels);
    free_segment(t->segment, t->allocated);
    for (int rank = 0; t->mapped && rank < transport->size; rank++)
        free_segment(t->mapped[rank], t->allocated);
    free(t->receives);
    allocations_free(&t->allocations);
    ranks_leave(&t->ranks);
}

/* A request that has failed counts as finished, so that no loop waits for it. */
static bool is_finished(TwoSided *t, MPI_Request *request) {
    int finished = 0;
    checked(&t->ranks, MPI_Test(request, &finished, MPI_STATUS_IGNORE));
    return finished || t->ranks.transport.failed;
}

static void wait_for(TwoSided *t, MPI_Request *request) {
    if (!t->ranks.transport.failed)
        checked(&t->ranks, MPI_Wait(request, MPI_STATUS_IGNORE));
}

static bool post_next_receive(TwoSided *t, MPI_Request *request) {
    Piece *piece = &t->unposted;
    if (t->arrivals.next && piece->bytes == 0 && !t->marker_is_due &&
        !t->arrivals.next(t->arrivals.state, piece))
        t->arrivals.next = NULL;
    if (!t->arrivals.next)
        return false;
    int count = (int)min64(piece->bytes, LARGEST_COUNT);
    checked(&t->ranks, MPI_Irecv(t->segment + piece->offset, count, MPI_BYTE, piece->peer, TAG,
                                 t->ranks.all, request));
    piece->offset += count;
    piece->bytes -= count;
    t->marker_is_due = t->arrivals.delivered && count > 0;
    return true;
}

/* Retires receives up to the first unfinished one, whose test is what drives the library. While
 * more are to be posted it then moves past that one, so that a late sender holds up no other.
 * Returns false if it met none. */
static bool test_receives(TwoSided *t) {
    for (; t->hand < t->used; t->hand++) {
        if (!is_finished(t, &t->receives[t->hand])) {
            t->hand += t->arrivals.next != NULL;
            return true;
        }
        if (t->arrivals.next && !post_next_receive(t, &t->receives[t->hand]))
            t->hand = -1; /* all are posted: one more turn, for those that it moved past */
    }
    if (t->arrivals.next)
        t->hand = 0;
    return false;
}

static bool has_room(TwoSided *t) {
    if (t->used < t->room || t->room > t->most / 2)
        return t->used < t->room;
    MPI_Request *more = realloc(t->receives, 2 * (size_t)t->room * sizeof(MPI_Request));
    if (more) {
        t->receives = more;
        t->room *= 2;
    }
    return more != NULL;
}

static void begin_round(Transport *transport, Arrivals arrivals, int slots) {
    TwoSided *t = (TwoSided *)transport;
    t->slots = slots;
    t->arrivals = arrivals;
    t->unposted.bytes = t->used = t->hand = t->last_slot = 0;
    while (has_room(t) && post_next_receive(t, &t->receives[t->used]))
        t->used++;
}

static void wait_source(Transport *transport, int slot) {
    TwoSided *t = (TwoSided *)transport;
    while (t->arrivals.next && !is_finished(t, &t->sends[slot]))
        test_receives(t);
    wait_for(t, &t->sends[slot]);
}

static void write_piece(Transport *transport, int slot, const char *source, Piece piece) {
    TwoSided *t = (TwoSided *)transport;
    for (int64_t done = 0; done < piece.bytes; done += LARGEST_COUNT) {
        if (done)
            wait_source(transport, slot);
        int count = (int)min64(piece.bytes - done, LARGEST_COUNT);
        checked(&t->ranks, MPI_Isend(source + done, count, MPI_BYTE, piece.peer, TAG, t->ranks.all,
                                     &t->sends[slot]));
    }
    t->last_slot = slot;
}

/* Even a synchronous send can end with its data still in a socket's buffer, and so overlap after
 * all. An empty marker that is sent behind the data is matched only once they are through. */
static void deliver(Transport *transport, const char *source, Piece piece) {
    TwoSided *t = (TwoSided *)transport;
    write_piece(transport, 0, source, piece);
    wait_source(transport, 0);
    checked(&t->ranks,
            MPI_Issend(source, 0, MPI_BYTE, piece.peer, TAG, t->ranks.all, &t->sends[0]));
    wait_source(transport, 0);
}

/* Stops at the first unfinished request, whose test has driven the library. */
static void progress(Transport *transport) {
    TwoSided *t = (TwoSided *)transport;
    if (!t->sends || (channels_advance(&t->channels, &t->ranks, false) && !test_receives(t) &&
                      is_finished(t, &t->sends[t->last_slot])))
        ranks_poll(&t->ranks);
}

static void end_round(Transport *transport, Group group) {
    TwoSided *t = (TwoSided *)transport;
    (void)group; /* its own receives tell a rank all it needs */
    channels_advance(&t->channels, &t->ranks, true);
    while (t->arrivals.next)
        test_receives(t);
    for (int i = 0; i < t->used; i++)
        wait_for(t, &t->receives[i]);
    for (int slot = 0; slot < t->slots; slot++) {
        wait_for(t, &t->sends[slot]);
        t->sends[slot] = MPI_REQUEST_NULL; /* a persistent one is not, and may be freed */
    }
}

static void all_to_all(Transport *transport, const AllToAll *exchange) {
    TwoSided *t = (TwoSided *)transport;
    collective_run(&t->collectives, &t->ranks, t->segment, exchange);
}

static void start_all_to_all(Transport *transport, int slot, const AllToAll *exchange) {
    TwoSided *t = (TwoSided *)transport;
    t->sends[slot] = collective_start(&t->collectives, &t->ranks, t->segment, exchange);
    t->last_slot = slot;
}

#ifdef HAVE_PARTITIONED
static bool try_channels(Transport *transport, bool *leave_early, Error *error) {
    TwoSided *t = (TwoSided *)transport;
    return channels_try(&t->channels, &t->ranks, leave_early, error);
}

static void open_channels(Transport *transport, const AllToAll *exchange) {
    TwoSided *t = (TwoSided *)transport;
    channels_open(&t->channels, &t->ranks, t->segment, exchange);
}

static void mark_ready(Transport *transport, int member, int64_t first_part, int64_t parts) {
    TwoSided *t = (TwoSided *)transport;
    channels_mark_ready(&t->channels, &t->ranks, member, (int)first_part, (int)parts);
}
#endif

static const TransportTable table = {
#ifdef HAVE_PARTITIONED
    .try_channels = try_channels,
    .open_channels = open_channels,
    .mark_ready = mark_ready,
#endif
    .attach = attach,
    .close = close_transport,
    .reduce = ranks_reduce,
    .write = write_piece,
    .wait_source = wait_source,
    .deliver = deliver,
    .progress = progress,
    .end_round = end_round,
    .begin_round = begin_round,
    .peer_address = peer_address,
    .all_to_all = all_to_all,
    .start_all_to_all = start_all_to_all,
    .allows_thread = ranks_allow_thread,
    .largest_collective = LARGEST_COUNT,
    .two_sided = true,
};

Transport *two_sided_open(MPI_Comm communicator, bool copy, Error *error) {
    TwoSided t = {.segment = NULL};
    return ranks_join(&t.ranks, &table, communicator, copy, error)
               ? transport_keep(&t.ranks.transport, sizeof t, error)
               : NULL;
}
