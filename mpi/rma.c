/* MPI-3 RMA: passive-target puts, completed by a flush and a barrier. */
#include "rma.h"

#include "base/integers.h"

#include <string.h>

/* A window has no handler of the caller's, so its errors go to that of the communicator. */
static void on_window(Rma *t, int code) {
    if (code != MPI_SUCCESS)
        MPI_Comm_call_errhandler(t->ranks.all, code);
    checked(&t->ranks, code);
}

static char *attach(Transport *transport, const SegmentRequest *request, Error *error) {
    Rma *t = (Rma *)transport;
    t->puts = allocate_in(&t->allocations, request->slots, sizeof *t->puts);
    t->flushes = allocate_in(&t->allocations, transport->size, sizeof *t->flushes);
    t->window.shifts = allocate_in(&t->allocations, transport->size, sizeof *t->window.shifts);
    t->window.reached = allocate_in(&t->allocations, transport->size, sizeof *t->window.reached);
    if (t->allocations.failed)
        fail_for_tables(error);
    window_open(&t->window, &t->ranks, request, error);
    if (t->has_thread && strcmp(transport->layer, "ucx") == 0)
        check_ucx_thread(true, error);
    return t->window.segment;
}

static void close_transport(Transport *transport) {
    Rma *t = (Rma *)transport;
    if (mpi_is_running())
        window_close(&t->window);
    allocations_free(&t->allocations);
    ranks_leave(&t->ranks);
}

static char *peer_address(Transport *transport, int peer) {
    return ((Rma *)transport)->window.reached[peer];
}

static void order(Transport *transport) {
    const Window *window = &((Rma *)transport)->window;
    window_sync(window);
    transport->failed |= !window_is_intact(window);
}

static void reduce(Transport *transport, void *values, int count, Reduction reduction) {
    order(transport);
    ranks_reduce(transport, values, count, reduction);
    order(transport);
}

/* One flush frees all buffers that are on their way to a peer. MPI_Rput would free them singly, but
 * Open MPI pays for that with a remote atomic or a flush behind every put. */
static void wait_source(Transport *transport, int slot) {
    Rma *t = (Rma *)transport;
    Put put = t->puts[slot];
    if (t->flushes[put.peer] >= put.free_after)
        return;
    on_window(t, MPI_Win_flush_local(put.peer, t->window.all));
    t->flushes[put.peer]++;
}

static void write_piece(Transport *transport, int slot, const char *source, Piece piece) {
    Rma *t = (Rma *)transport;
    MPI_Aint target = t->window.shifts[piece.peer] + piece.offset;
    for (int64_t done = 0; done < piece.bytes; done += LARGEST_COUNT) {
        int count = (int)min64(piece.bytes - done, LARGEST_COUNT);
        on_window(t, MPI_Put(source + done, count, MPI_BYTE, piece.peer, target + done, count,
                             MPI_BYTE, t->window.all));
    }
    t->puts[slot] = (Put){.peer = piece.peer, .free_after = t->flushes[piece.peer] + 1};
}

static void deliver(Transport *transport, const char *source, Piece piece) {
    Rma *t = (Rma *)transport;
    write_piece(transport, 0, source, piece);
    on_window(t, MPI_Win_flush(piece.peer, t->window.all));
    t->flushes[piece.peer]++;
}

static void progress(Transport *transport) {
    ranks_poll((Ranks *)transport);
}

/* Which component serves the window shows only in `attach`. */
static bool allows_thread(Transport *transport, Error *error) {
    ((Rma *)transport)->has_thread = true;
    return ranks_allow_thread(transport, error);
}

static void complete(Transport *transport, Group group) {
    Rma *t = (Rma *)transport;
    if (transport->size == 1)
        return;
    on_window(t, MPI_Win_flush_all(t->window.all));
    for (int member = 0; member < group.size; member++)
        t->flushes[group_rank(group, member)]++;
    order(transport);
}

/* Some libraries keep a put to themselves until it is flushed. */
static void send_signal(Transport *transport, Group group, int64_t offset, unsigned char value) {
    Rma *t = (Rma *)transport;
    for (int shift = 1; shift < group.size; shift++) {
        int peer = group_rank(group, (group.me + shift) % group.size);
        on_window(t, MPI_Put(&value, 1, MPI_BYTE, peer, t->window.shifts[peer] + offset, 1,
                             MPI_BYTE, t->window.all));
    }
    on_window(t, MPI_Win_flush_local_all(t->window.all));
}

static void end_round(Transport *transport, Group group) {
    Rma *t = (Rma *)transport;
    complete(transport, group);
    checked(&t->ranks, MPI_Barrier(communicator_of(&t->ranks, group)));
    order(transport);
}

static const TransportTable table = {
    .attach = attach,
    .close = close_transport,
    .reduce = reduce,
    .write = write_piece,
    .wait_source = wait_source,
    .deliver = deliver,
    .progress = progress,
    .end_round = end_round,
    .peer_address = peer_address,
    .complete = complete,
    .signal = send_signal,
    .allows_thread = allows_thread,
    .order = order,
};

Transport *rma_open(MPI_Comm communicator, bool copy, Error *error) {
    Rma t = {.window = {.all = MPI_WIN_NULL, .node = MPI_WIN_NULL}};
    return ranks_join(&t.ranks, &table, communicator, copy, error)
               ? transport_keep(&t.ranks.transport, sizeof t, error)
               : NULL;
}
