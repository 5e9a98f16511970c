#include "runtime/variables.h"

#include "base/integers.h"
#include "base/scramble.h"
#include "runtime/allocate.h"
#include "runtime/json.h"

#include <stdio.h>

/* Exact names, not prefixes: launchers put addresses and keys in their neighbours, and records get
 * published. */
static const char *const names[] = {
    "OMPI_MCA_pml",
    "OMPI_MCA_btl",
    "OMPI_MCA_mtl",
    "OMPI_MCA_osc",
    "OMPI_MCA_coll",
    "OMPI_MCA_spml",
    "OMPI_MCA_btl_tcp_eager_limit",
    "OMPI_MCA_btl_tcp_rndv_eager_limit",
    "OMPI_MCA_btl_tcp_max_send_size",
    "OMPI_MCA_btl_tcp_sndbuf",
    "OMPI_MCA_btl_tcp_rcvbuf",
    "OMPI_MCA_btl_tcp_links",
    "OMPI_MCA_btl_vader_eager_limit",
    "OMPI_MCA_btl_sm_eager_limit",
    "OMPI_MCA_btl_vader_single_copy_mechanism",
    "OMPI_MCA_coll_tuned_alltoall_algorithm",
    "OMPI_MCA_coll_tuned_alltoallv_algorithm",
    "OMPI_MCA_mpi_yield_when_idle",
    "OMPI_MCA_opal_common_ucx_tls",
    "OMPI_MCA_opal_common_ucx_devices",
    "MPIR_CVAR_NOLOCAL",
    "MPIR_CVAR_ASYNC_PROGRESS",
    "MPIR_CVAR_CH4_NETMOD",
    "MPICH_ASYNC_PROGRESS",
    "MPICH_NEMESIS_ASYNC_PROGRESS",
    "I_MPI_FABRICS",
    "I_MPI_OFI_PROVIDER",
    "I_MPI_ASYNC_PROGRESS",
    "MV2_IBA_EAGER_THRESHOLD",
    "FI_PROVIDER",
    "FI_SOCKETS_PE_WAITTIME",
    "FI_OFI_RXM_BUFFER_SIZE",
    "FI_OFI_RXM_SAR_LIMIT",
    "UCX_TLS",
    "UCX_NET_DEVICES",
    "UCX_RNDV_THRESH",
    "UCX_ZCOPY_THRESH",
    "UCX_TCP_TX_SEG_SIZE",
    "UCX_TCP_RX_SEG_SIZE",
    "GASNET_SUPERNODE_MAXSIZE",
    "GASNET_NETWORKDEPTH",
    "GASNET_NETWORKDEPTH_PP",
    "GASNET_NETWORKDEPTH_TOTAL",
    "GASNET_MAX_SEGSIZE",
    "GASNET_PHYSMEM_MAX",
    "GASNET_BARRIER",
    "GASNET_RCV_THREAD",
    "GASNET_USE_FIREHOSE",
    "GASNET_USE_FENCED_PUTS",
    "GASNET_REQUESTTIMEOUT_INITIAL",
    "GASNET_RECVDEPTH",
    "GASNET_SENDDEPTH",
    "UPC_SHARED_HEAP_SIZE",
    "SHMEM_SYMMETRIC_SIZE",
    "SHMEM_SYMMETRIC_HEAP_SIZE",
    "OMP_PROC_BIND",
    "OMP_PLACES",
    "OMP_WAIT_POLICY",
};

void variables_compare(Job *job) {
    /* A bit that is set in both words after the reduction was 1 on one rank and 0 on another. */
    uint64_t hashes[COUNT_OF(names)][2];
    for (int i = 0; i < COUNT_OF(names); i++) {
        const char *value = job_variable(names[i]);
        hashes[i][0] = value ? hash_text(value) : 0;
        hashes[i][1] = ~hashes[i][0];
    }
    job->transport->table->reduce(job->transport, hashes, 2 * COUNT_OF(names), REDUCE_OR_WORDS);
    job->variable_differs = allocate(COUNT_OF(names), sizeof(bool));
    for (int i = 0; i < COUNT_OF(names); i++) {
        job->variable_differs[i] = (hashes[i][0] & hashes[i][1]) != 0;
        if (job->variable_differs[i] && job->rank == 0)
            fprintf(stderr,
                    "ftbench: warning: %s is not the same on all ranks; have the launcher pass it "
                    "on, as with mpirun -x or gasnetrun -E\n",
                    names[i]);
    }
}

void variables_record(Text *json, const Job *job) {
    json_open(json, "tuning", '{');
    for (int i = 0; i < COUNT_OF(names); i++)
        if (job_variable(names[i]))
            json_string(json, names[i], job_variable(names[i]));
    json_close(json, '}');
    json_open(json, "tuning_differs", '[');
    for (int i = 0; job->variable_differs && i < COUNT_OF(names); i++)
        if (job->variable_differs[i])
            json_string(json, NULL, names[i]);
    json_close(json, ']');
}
