/* MPI-3 RMA: passive-target puts, completed by a flush and a barrier. */
#include "rma.h"

#include "base/integers.h"
#include "base/memory.h"

#include <string.h>

Transport *transport_start(int *argc, char ***argv, bool threads, Error *error) {
    runtime_start(argc, argv, threads, error);
    return allocate(1, sizeof(Transport));
}

void transport_stop(Transport *transport, int status) {
    window_close(&transport->window);
    runtime_stop(status);
}

TransportInfo transport_describe(const Transport *transport) {
    TransportInfo info = runtime_describe("rma");
#ifdef OPEN_MPI /* whose puts do not go through the layer that its messages do */
    if (transport)
        window_name_component(&transport->window, info.layer, sizeof info.layer);
#else
    (void)transport;
#endif
    info.emulated = strcmp(info.layer, "pt2pt") == 0;
    return info;
}

char *transport_allocate(Transport *transport, const SegmentRequest *request, Error *error) {
    transport->puts = allocate(request->slots, sizeof *transport->puts);
    transport->flushes = allocate(transport_size(transport), sizeof *transport->flushes);
    return window_open(&transport->window, request, error) ? transport->window.segment : NULL;
}

char *transport_peer_address(Transport *transport, int peer) {
    return transport->window.reached[peer];
}

void transport_reduce(Transport *transport, void *values, int count, Reduction reduction) {
    window_sync(&transport->window);
    runtime_reduce(values, count, reduction);
    window_sync(&transport->window);
}

void transport_begin_round(Transport *transport, Arrivals arrivals, int slots) {
    (void)transport, (void)arrivals, (void)slots;
}

/* One flush frees all buffers that are on their way to a peer. MPI_Rput would free them singly, but
 * Open MPI pays for that with a remote atomic or a flush behind every put. */
void transport_wait_source(Transport *transport, int slot) {
    Put put = transport->puts[slot];
    if (transport->flushes[put.peer] >= put.free_after)
        return;
    MPI_Win_flush_local(put.peer, transport->window.world);
    transport->flushes[put.peer]++;
}

void transport_write(Transport *transport, int slot, const char *source, Piece piece) {
    MPI_Aint target = transport->window.shifts[piece.peer] + piece.offset;
    for (int64_t done = 0; done < piece.bytes; done += LARGEST_COUNT) {
        int count = (int)min64(piece.bytes - done, LARGEST_COUNT);
        MPI_Put(source + done, count, MPI_BYTE, piece.peer, target + done, count, MPI_BYTE,
                transport->window.world);
    }
    transport->puts[slot] = (Put){piece.peer, transport->flushes[piece.peer] + 1};
}

void transport_deliver(Transport *transport, const char *source, Piece piece) {
    transport_write(transport, 0, source, piece);
    MPI_Win_flush(piece.peer, transport->window.world);
    transport->flushes[piece.peer]++;
}

/* A probe enters the progress engine even when no put of ours is pending, which incoming puts need.
 */
void transport_progress(Transport *transport) {
    (void)transport;
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

void transport_end_round(Transport *transport, Group group) {
    MPI_Win_flush_all(transport->window.world);
    for (int member = 0; member < group.size; member++)
        transport->flushes[group.first + member * group.stride]++;
    window_sync(&transport->window);
    MPI_Barrier(communicator_of(&transport->collectives, group));
    window_sync(&transport->window);
}

void transport_all_to_all(Transport *transport, const AllToAll *exchange) {
    all_to_all_by_writes(transport, transport->window.segment, exchange);
}
