/* Two-sided MPI: MPI_Isend into receives that are preposted at their final place.
 *
 * One tag serves all messages, since MPI keeps the order between two ranks. Receives are posted
 * through a ring, in the order in which they are sent, and every wait also serves that ring. So the
 * earliest unfinished message of the job always has both its ends posted, even with one slot. */
#include "base/integers.h"
#include "base/memory.h"
#include "collective.h"
#include "runtime.h"

#ifndef TRANSPORT_NAME
#define TRANSPORT_NAME "mpi"
#endif

enum { TAG = 1 };

struct Transport {
    char *segment;
    MPI_Request *sends, *receives;
    int slots;
    int64_t posted, received;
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
    info.adopts_memory = true;
    return info;
}

char *transport_allocate(Transport *transport, const SegmentRequest *request, Error *error) {
    transport->sends = null_requests(request->slots);
    transport->receives = null_requests(request->slots);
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

static void post_receives(Transport *t) {
    while (t->arrivals.next && t->posted - t->received < t->slots) {
        Piece *piece = &t->unposted;
        if (piece->bytes == 0 && !t->marker_is_due && !t->arrivals.next(t->arrivals.state, piece)) {
            t->arrivals.next = NULL;
            return;
        }
        int count = (int)min64(piece->bytes, LARGEST_COUNT);
        MPI_Irecv(t->segment + piece->offset, count, MPI_BYTE, piece->peer, TAG, MPI_COMM_WORLD,
                  &t->receives[t->posted++ % t->slots]);
        piece->offset += count;
        piece->bytes -= count;
        t->marker_is_due = t->arrivals.delivered && count > 0;
    }
}

static MPI_Request *oldest_receive(Transport *t) {
    return &t->receives[t->received % t->slots];
}

static void retire_oldest_receive(Transport *t) {
    t->received++;
    post_receives(t);
}

void transport_begin_round(Transport *transport, Arrivals arrivals, int slots) {
    transport->slots = slots;
    transport->arrivals = arrivals;
    transport->unposted.bytes = transport->posted = transport->received = transport->last_slot = 0;
    post_receives(transport);
}

void transport_wait_source(Transport *transport, int slot) {
    MPI_Request *send = &transport->sends[slot];
    while (*send != MPI_REQUEST_NULL) {
        MPI_Request either[] = {*send, *oldest_receive(transport)};
        int finished = 0;
        MPI_Waitany(2, either, &finished, MPI_STATUS_IGNORE);
        *send = either[0];
        *oldest_receive(transport) = either[1];
        if (finished == 1)
            retire_oldest_receive(transport);
    }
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

/* Testing only the oldest receive keeps a poll O(1) however wide the window is. */
void transport_progress(Transport *transport) {
    int finished = 0;
    while (transport->received < transport->posted) {
        MPI_Test(oldest_receive(transport), &finished, MPI_STATUS_IGNORE);
        if (!finished)
            return;
        retire_oldest_receive(transport);
    }
    MPI_Test(&transport->sends[transport->last_slot], &finished, MPI_STATUS_IGNORE);
}

void transport_end_round(Transport *transport) {
    while (transport->received < transport->posted) {
        MPI_Wait(oldest_receive(transport), MPI_STATUS_IGNORE);
        retire_oldest_receive(transport);
    }
    for (int slot = 0; slot < transport->slots; slot++)
        MPI_Wait(&transport->sends[slot], MPI_STATUS_IGNORE);
}

void transport_all_to_all(Transport *transport, const AllToAll *exchange) {
    if (exchange->extent / exchange->unit <= LARGEST_COUNT)
        collective_all_to_all(&transport->collectives, transport->segment, exchange);
    else
        all_to_all_by_writes(transport, transport->segment, exchange);
}
