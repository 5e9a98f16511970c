#include "ranks.h"

#include "base/integers.h"
#include "open_mpi.h"

#include <string.h>

/* SimGrid's network moves by itself. */
#ifdef SMPI_H
enum { NEEDS_POLLS = false };
#else
enum { NEEDS_POLLS = true };
#endif

bool mpi_is_running(void) {
    int started = 0;
    int stopped = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&stopped);
    return started && !stopped;
}

/* The request of `ranks_poll` stands for no work. */
static int query_idle(void *state, MPI_Status *status) {
    (void)state;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int free_idle(void *state) {
    (void)state;
    return MPI_SUCCESS;
}

static int cancel_idle(void *state, int is_complete) {
    (void)is_complete;
    return free_idle(state);
}

bool ranks_join(Ranks *ranks, const TransportTable *table, MPI_Comm communicator, bool copy,
                Error *error) {
    if (!mpi_is_running())
        return fail(error, FTB_RUNTIME_ERROR,
                    "MPI is not running; make plans between MPI_Init and MPI_Finalize");
    if (communicator == MPI_COMM_NULL)
        return fail(error, FTB_BAD_ARGUMENT, "the communicator is MPI_COMM_NULL");
    int between_groups = 0;
    MPI_Comm_test_inter(communicator, &between_groups);
    if (between_groups)
        return fail(error, FTB_BAD_ARGUMENT,
                    "an intercommunicator will not do; pass MPI_Intercomm_merge of it");
    *ranks = (Ranks){.transport.table = table, .all = communicator, .is_copy = copy};
    if (copy && MPI_Comm_dup(communicator, &ranks->all) != MPI_SUCCESS)
        return fail(error, FTB_RUNTIME_ERROR,
                    "MPI_Comm_dup failed; destroy plans that are not needed");
    MPI_Comm_rank(ranks->all, &ranks->transport.rank);
    MPI_Comm_size(ranks->all, &ranks->transport.size);
    ranks->idle = MPI_REQUEST_NULL;
    if (NEEDS_POLLS)
        checked(ranks, MPI_Grequest_start(query_idle, free_idle, cancel_idle, NULL, &ranks->idle));
    return true;
}

void ranks_leave(Ranks *ranks) {
    if (!mpi_is_running())
        return;
    if (ranks->idle != MPI_REQUEST_NULL) {
        MPI_Grequest_complete(ranks->idle);
        MPI_Request_free(&ranks->idle);
    }
    for (int kind = 0; kind < COUNT_OF(ranks->groups); kind++)
        if (ranks->groups[kind].size)
            MPI_Comm_free(&ranks->groups[kind].communicator);
    if (ranks->is_copy)
        MPI_Comm_free(&ranks->all);
}

void ranks_reduce(Transport *transport, void *values, int count, Reduction reduction) {
    Ranks *ranks = (Ranks *)transport;
    bool words = reduction == REDUCE_OR_WORDS;
    MPI_Op operation = words ? MPI_BOR : reduction == REDUCE_SUM_DOUBLES ? MPI_SUM : MPI_MAX;
    checked(ranks, MPI_Allreduce(MPI_IN_PLACE, values, count, words ? MPI_UINT64_T : MPI_DOUBLE,
                                 operation, ranks->all));
}

static int thread_level(void) {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    return level;
}

bool check_ucx_thread(bool for_windows, Error *error) {
    return thread_level() == MPI_THREAD_MULTIPLE || !open_mpi_ucx_needs_multiple(for_windows) ||
           fail(error, FTB_UNSUPPORTED,
                "`progress` thread needs MPI_THREAD_MULTIPLE on this Open MPI over UCX, which may "
                "corrupt data with less; ask MPI_Init_thread for it. For the FT programs, name ucx "
                "in OMPI_MCA_pml or OMPI_MCA_osc; with osc pt2pt, set OMPI_MCA_pml=ob1");
}

bool ranks_allow_thread(Transport *transport, Error *error) {
    (void)transport;
    if (thread_level() < MPI_THREAD_SERIALIZED)
        return fail(error, FTB_UNSUPPORTED,
                    "`progress` thread needs MPI_THREAD_SERIALIZED, and MPI_Init_thread has "
                    "granted less");
    return strcmp(open_mpi_message_layer(), "ucx") != 0 || check_ucx_thread(false, error);
}

MPI_Comm node_communicator(const Ranks *ranks, int node_size) {
    int rank = ranks->transport.rank;
    MPI_Comm machine;
    MPI_Comm node;
    MPI_Comm_split_type(ranks->all, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_split(machine, node_size ? rank / node_size : 0, rank, &node);
    MPI_Comm_free(&machine);
    return node;
}

MPI_Comm communicator_of(Ranks *ranks, Group group) {
    if (group.size == ranks->transport.size)
        return ranks->all;
    int kind = group.stride != 1;
    MPI_Comm *communicator = &ranks->groups[kind].communicator;
    if (ranks->groups[kind].stride != group.stride || ranks->groups[kind].size != group.size) {
        if (ranks->groups[kind].size)
            MPI_Comm_free(communicator);
        checked(ranks, MPI_Comm_split(ranks->all, group.first, group.me, communicator));
        ranks->groups[kind].stride = group.stride;
        ranks->groups[kind].size = ranks->transport.failed ? 0 : group.size;
    }
    return ranks->transport.failed ? MPI_COMM_SELF : *communicator;
}
