/* The microbenchmarks' loops in two-sided MPI. */
#include "base/integers.h"
#include "loops.h"
#include "runtime/allocate.h"

#include <mpi.h>

enum { DATA = 2, REPLY = 3 };

/* Sends, then the receive of a reply; and receives. */
static MPI_Request *sends, *receives;

static void send_data(const Loop *loop) {
    MPI_Send(loop->segment + loop->source, (int)loop->bytes, MPI_BYTE, loop->peer, DATA,
             MPI_COMM_WORLD);
}

static void receive_data(const Loop *loop) {
    MPI_Recv(loop->segment + loop->target, (int)loop->bytes, MPI_BYTE, loop->peer, DATA,
             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void send_reply(const Loop *loop) {
    MPI_Send(NULL, 0, MPI_BYTE, loop->peer, REPLY, MPI_COMM_WORLD);
}

static void receive_reply(const Loop *loop) {
    MPI_Recv(NULL, 0, MPI_BYTE, loop->peer, REPLY, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Some compilers take MPICH's MPI_STATUSES_IGNORE for an empty array, and warn. */
static void wait_all(int count, MPI_Request *requests) {
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE;
    MPI_Waitall(count, requests, ignored);
}

static void post_sends(const Loop *loop) {
    for (int i = 0; i < loop->depth; i++)
        MPI_Isend(loop->segment + loop->source + i * loop->stride, (int)loop->bytes, MPI_BYTE,
                  loop->peer, DATA, MPI_COMM_WORLD, &sends[i]);
}

static void post_receives(const Loop *loop) {
    for (int i = 0; i < loop->depth; i++)
        MPI_Irecv(loop->segment + loop->target + i * loop->stride, (int)loop->bytes, MPI_BYTE,
                  loop->peer, DATA, MPI_COMM_WORLD, &receives[i]);
}

static void blocking_latency(const Loop *loop, int64_t repeats) {
    for (int64_t i = 0; i < repeats; i++)
        if (loop->initiates) {
            send_data(loop);
            receive_reply(loop);
        } else {
            receive_data(loop);
            send_reply(loop);
        }
}

static void ping_pong_latency(const Loop *loop, int64_t repeats) {
    for (int64_t i = 0; i < repeats; i++)
        if (loop->initiates) {
            send_data(loop);
            receive_data(loop);
        } else {
            receive_data(loop);
            send_data(loop);
        }
}

static void start(const Loop *loop) {
    if (loop->initiates) {
        post_sends(loop);
        MPI_Irecv(NULL, 0, MPI_BYTE, loop->peer, REPLY, MPI_COMM_WORLD, &sends[loop->depth]);
    } else {
        post_receives(loop);
    }
}

static void poll(const Loop *loop) {
    int arrived = 0;
    MPI_Test(&sends[loop->depth], &arrived, MPI_STATUS_IGNORE);
}

static bool has_left(const Loop *loop) {
    (void)loop;
    int is_done = 0;
    MPI_Test(&sends[0], &is_done, MPI_STATUS_IGNORE);
    return is_done;
}

static void finish(const Loop *loop) {
    if (loop->initiates) {
        wait_all(loop->depth + 1, sends);
    } else {
        wait_all(loop->depth, receives);
        send_reply(loop);
    }
}

static void non_blocking_latency(const Loop *loop, int64_t repeats) {
    for (int64_t i = 0; i < repeats; i++) {
        start(loop);
        finish(loop);
    }
}

/* A reply says that the last batch has arrived, and that the receives of the next are posted. */
static void flood(const Loop *loop, int64_t repeats) {
    for (int64_t batch = 0; batch <= repeats; batch++) {
        if (loop->is_target && batch < repeats)
            post_receives(loop);
        MPI_Sendrecv(NULL, 0, MPI_BYTE, loop->is_target ? loop->peer : MPI_PROC_NULL, REPLY, NULL,
                     0, MPI_BYTE, loop->initiates ? loop->peer : MPI_PROC_NULL, REPLY,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (loop->initiates && batch < repeats) {
            post_sends(loop);
            wait_all(loop->depth, sends);
        }
        if (loop->is_target && batch < repeats)
            wait_all(loop->depth, receives);
    }
}

static void collective_all_to_all(const Loop *loop, int64_t repeats) {
    for (int64_t i = 0; i < repeats; i++)
        MPI_Alltoall(loop->segment + loop->source, (int)loop->bytes, MPI_BYTE,
                     loop->segment + loop->target, (int)loop->bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static void pairwise_all_to_all(const Loop *loop, int64_t repeats) {
    int size = loop->size;
    for (int64_t i = 0; i < repeats; i++) {
        for (int shift = 1; shift <= size; shift++) {
            int from = (loop->rank + size - shift) % size;
            MPI_Irecv(loop->segment + loop->target + from * loop->bytes, (int)loop->bytes, MPI_BYTE,
                      from, DATA, MPI_COMM_WORLD, &receives[shift - 1]);
        }
        for (int shift = 1; shift <= size; shift++) {
            int to = (loop->rank + shift) % size;
            MPI_Isend(loop->segment + loop->source + to * loop->bytes, (int)loop->bytes, MPI_BYTE,
                      to, DATA, MPI_COMM_WORLD, &sends[shift - 1]);
        }
        wait_all(size, receives);
        wait_all(size, sends);
    }
}

static void binary_all_to_all(const Loop *loop, int64_t repeats) {
    int64_t inbox = binary_inbox(loop, 0);
    for (int64_t i = 0; i < repeats; i++) {
        binary_begin(loop);
        for (int distance = 1; distance < loop->size; distance *= 2) {
            int bytes = (int)binary_pack(loop, distance);
            MPI_Sendrecv(loop->segment + loop->staging, bytes, MPI_BYTE,
                         (loop->rank + distance) % loop->size, DATA, loop->segment + inbox, bytes,
                         MPI_BYTE, (loop->rank + loop->size - distance) % loop->size, DATA,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            binary_unpack(loop, distance, inbox);
        }
    }
}

static MPI_Request *null_requests(int count) {
    MPI_Request *requests = allocate(count, sizeof(MPI_Request));
    for (int i = 0; i < count; i++)
        requests[i] = MPI_REQUEST_NULL;
    return requests;
}

Loops library_loops(int depth, int ranks) {
    sends = null_requests((int)max64(depth + 1, ranks));
    receives = null_requests((int)max64(depth, ranks));
    return (Loops){{{"send", blocking_latency},
                    {"isend", non_blocking_latency},
                    {"pingpong", ping_pong_latency, .echoes = true}},
                   {{"send", flood}},
                   {{"collective", collective_all_to_all},
                    {"pairwise", pairwise_all_to_all},
                    {"binary", binary_all_to_all}},
                   start,
                   poll,
                   finish,
                   has_left};
}
