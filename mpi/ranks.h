/* What the two-sided and the RMA transport have in common: their communicators. */
#ifndef FTBENCH_RANKS_H
#define FTBENCH_RANKS_H

#include "transport/transport.h"

#include <mpi.h>

/* MPI counts are ints, so longer transfers are split. Tests lower this to reach that code. */
#ifndef LARGEST_COUNT
#define LARGEST_COUNT 0x7FFF0000
#endif

/* The first member of both transports' structs. */
typedef struct {
    Transport transport;
    MPI_Comm all;
    bool is_copy;
    MPI_Request idle; /* see `ranks_poll` */
    struct {
        int stride, size;
        MPI_Comm communicator;
    } groups[2]; /* a process grid has two kinds */
} Ranks;

/* Collective. With `copy` the transport's messages can meet no one else's. A program that has MPI
 * to itself can go without. Both return NULL with `error` set, on all ranks. */
Transport *two_sided_open(MPI_Comm communicator, bool copy, Error *error);
Transport *rma_open(MPI_Comm communicator, bool copy, Error *error);

bool mpi_is_running(void);
bool ranks_join(Ranks *ranks, const TransportTable *table, MPI_Comm communicator, bool copy,
                Error *error);
void ranks_leave(Ranks *ranks);
void ranks_reduce(Transport *transport, void *values, int count, Reduction reduction);

bool ranks_allow_thread(Transport *transport, Error *error);

/* For a second thread, where UCX carries the messages or the windows. */
bool check_ucx_thread(bool for_windows, Error *error);

/* Collective. With `node_size`, as in a SegmentRequest. The caller frees it. */
MPI_Comm node_communicator(const Ranks *ranks, int node_size);

/* Collective over all ranks, when the process grid is new. */
MPI_Comm communicator_of(Ranks *ranks, Group group);

/* For calls that return their errors, because the caller's handler has let them. */
static inline void checked(Ranks *ranks, int code) {
    ranks->transport.failed |= code != MPI_SUCCESS;
}

/* Enters the progress engine, which incoming puts and the caller's own messages need though nothing
 * of ours is pending. Testing a request that stays open always does. Testing a finished one does
 * not, and over UCX, Open MPI's probes do only once in 100 calls. */
static inline void ranks_poll(Ranks *ranks) {
    int finished = 0;
    checked(ranks, MPI_Test(&ranks->idle, &finished, MPI_STATUS_IGNORE));
}

#endif
