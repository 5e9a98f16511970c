/* Two-sided MPI: MPI_Isend into receives that are preposted at their final place.
 *
 * One tag serves all messages, since MPI keeps the order between two ranks. All of a round's
 * receives are posted at its start, in the order in which they are sent. Only a round of more than
 * MOST_RECEIVES posts the rest as earlier ones finish, whichever those are, and every wait serves
 * that. So the earliest unfinished message of the job always has both its ends posted. */
#include "base/integers.h"
#include "base/memory.h"
#include "collective.h"
#include "runtime.h"

#ifndef TRANSPORT_NAME
#define TRANSPORT_NAME "mpi"
#endif

/* Libraries search their posted receives, and cards hold only so many. Tests lower this. */
#ifndef MOST_RECEIVES
#define MOST_RECEIVES 4096
#endif

enum { TAG = 1 };

struct Transport {
    char *segment;
    MPI_Request *sends, *receives;
    int slots;
    int used;           /* how many of the receives this round uses */
    int hand;           /* the receive to test next */
    Arrivals arrivals;  /* `next` is NULL once all are posted */
    Piece unposted;     /* the rest of an arrival that is being split */
    bool marker_is_due; /* see transport_deliver */
    int last_slot;
    Collectives collectives;
};

Transport *transport_start(int *argc, char ***argv, bool threads, Error *error) {
    runtime_start(argc, argv, threads, error);
    return allocate(1, sizeof(Transport));
}

void transport_stop(Transport *transport, int status) {
    (void)transport;
    runtime_stop(status);
}

TransportInfo transport_describe(const Transport *transport) {
    (void)transport;
    TransportInfo info = runtime_describe(TRANSPORT_NAME);
    info.adopts_memory = info.two_sided = true;
    return info;
}

char *transport_allocate(Transport *transport, const SegmentRequest *request, Error *error) {
    transport->sends = null_requests(request->slots);
    transport->receives = null_requests(MOST_RECEIVES);
    transport->segment = allocate_segment(request->bytes, error);
    return transport->segment;
}

char *transport_peer_address(Transport *transport, int peer) {
    (void)transport;
    (void)peer;
    return NULL;
}

void transport_reduce(Transport *transport, void *values, int count, Reduction reduction) {
    (void)transport;
    runtime_reduce(values, count, reduction);
}

static bool post_next_receive(Transport *t, MPI_Request *request) {
    Piece *piece = &t->unposted;
    if (t->arrivals.next && piece->bytes == 0 && !t->marker_is_due &&
        !t->arrivals.next(t->arrivals.state, piece))
        t->arrivals.next = NULL;
    if (!t->arrivals.next)
        return false;
    int count = (int)min64(piece->bytes, LARGEST_COUNT);
    MPI_Irecv(t->segment + piece->offset, count, MPI_BYTE, piece->peer, TAG, MPI_COMM_WORLD,
              request);
    piece->offset += count;
    piece->bytes -= count;
    t->marker_is_due = t->arrivals.delivered && count > 0;
    return true;
}

/* Retires receives up to the first unfinished one, whose test is what drives the library. While
 * more are to be posted it then moves past that one, so that a late sender holds up no other.
 * Returns false if it met none. */
static bool test_receives(Transport *t) {
    for (; t->hand < t->used; t->hand++) {
        int finished = 0;
        MPI_Test(&t->receives[t->hand], &finished, MPI_STATUS_IGNORE);
        if (!finished) {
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

void transport_begin_round(Transport *transport, Arrivals arrivals, int slots) {
    transport->slots = slots;
    transport->arrivals = arrivals;
    transport->unposted.bytes = transport->used = transport->hand = transport->last_slot = 0;
    while (transport->used < MOST_RECEIVES &&
           post_next_receive(transport, &transport->receives[transport->used]))
        transport->used++;
}

void transport_wait_source(Transport *transport, int slot) {
    MPI_Request *send = &transport->sends[slot];
    while (transport->arrivals.next && *send != MPI_REQUEST_NULL) {
        int finished = 0;
        MPI_Test(send, &finished, MPI_STATUS_IGNORE);
        if (!finished)
            test_receives(transport);
    }
    MPI_Wait(send, MPI_STATUS_IGNORE);
}

void transport_write(Transport *transport, int slot, const char *source, Piece piece) {
    for (int64_t done = 0; done < piece.bytes; done += LARGEST_COUNT) {
        transport_wait_source(transport, slot);
        int count = (int)min64(piece.bytes - done, LARGEST_COUNT);
        MPI_Isend(source + done, count, MPI_BYTE, piece.peer, TAG, MPI_COMM_WORLD,
                  &transport->sends[slot]);
    }
    transport->last_slot = slot;
}

/* Even a synchronous send can end with its data still in a socket's buffer, and so overlap after
 * all. An empty marker that is sent behind the data is matched only once they are through. */
void transport_deliver(Transport *transport, const char *source, Piece piece) {
    transport_write(transport, 0, source, piece);
    transport_wait_source(transport, 0);
    MPI_Issend(source, 0, MPI_BYTE, piece.peer, TAG, MPI_COMM_WORLD, &transport->sends[0]);
    transport_wait_source(transport, 0);
}

void transport_progress(Transport *transport) {
    int finished = 0;
    if (!test_receives(transport))
        MPI_Test(&transport->sends[transport->last_slot], &finished, MPI_STATUS_IGNORE);
}

void transport_end_round(Transport *transport, Group group) {
    (void)group; /* its own receives tell a rank all it needs */
    while (transport->arrivals.next)
        test_receives(transport);
    for (int i = 0; i < transport->used; i++)
        MPI_Wait(&transport->receives[i], MPI_STATUS_IGNORE);
    for (int slot = 0; slot < transport->slots; slot++)
        MPI_Wait(&transport->sends[slot], MPI_STATUS_IGNORE);
}

void transport_all_to_all(Transport *transport, const AllToAll *exchange) {
    if (exchange->extent / exchange->unit <= LARGEST_COUNT)
        library_all_to_all(&transport->collectives, transport->segment, exchange);
    else
        all_to_all_by_writes(transport, transport->segment, exchange);
}
