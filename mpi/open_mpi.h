/* What Open MPI has chosen, and which of its faults must be kept clear of. On any other MPI these
 * all answer no. */
#ifndef FTBENCH_OPEN_MPI_H
#define FTBENCH_OPEN_MPI_H

#include <mpi.h>
#include <stdbool.h>

/* Its layer for messages, such as ob1 or ucx, or "". */
const char *open_mpi_message_layer(void);

/* Whether the user's variable for a framework, such as OMPI_MCA_osc, lists that component. */
bool open_mpi_is_told_to_use(const char *variable, const char *component);

/* Whether that variable, if set, leaves the component available. */
bool open_mpi_may_use(const char *variable, const char *component);

/* Whether UCX is safe for a second thread only under MPI_THREAD_MULTIPLE. Before MPI_Init too. */
bool open_mpi_ucx_needs_multiple(bool for_windows);

/* Before version 5, `osc rdma` names a window's shared file by a number that sibling communicators
 * have in common, so windows that they make at one time may be one (ompi#9492). */
bool open_mpi_may_mix_up_windows(MPI_Comm communicator);

#endif
