#include "job/record.h"

#include "base/files.h"
#include "build_info.h"
#include "job/host.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { RECORD_FORMAT = 1 };

/* Exact names, not prefixes: launchers put addresses and keys in their neighbours, and records get
 * published. */
static const char tuning_variables[] =
    "OMPI_MCA_pml OMPI_MCA_btl OMPI_MCA_mtl OMPI_MCA_osc OMPI_MCA_coll OMPI_MCA_spml "
    "OMPI_MCA_btl_tcp_eager_limit OMPI_MCA_btl_vader_eager_limit "
    "OMPI_MCA_btl_vader_single_copy_mechanism OMPI_MCA_coll_tuned_alltoall_algorithm "
    "OMPI_MCA_coll_tuned_alltoallv_algorithm OMPI_MCA_mpi_yield_when_idle "
    "MPIR_CVAR_NOLOCAL MPIR_CVAR_ASYNC_PROGRESS MPICH_ASYNC_PROGRESS MPICH_NEMESIS_ASYNC_PROGRESS "
    "I_MPI_FABRICS I_MPI_ASYNC_PROGRESS MV2_IBA_EAGER_THRESHOLD FI_PROVIDER "
    "UCX_TLS UCX_NET_DEVICES UCX_RNDV_THRESH UCX_ZCOPY_THRESH "
    "GASNET_SUPERNODE_MAXSIZE GASNET_NETWORKDEPTH GASNET_NETWORKDEPTH_PP GASNET_NETWORKDEPTH_TOTAL "
    "GASNET_MAX_SEGSIZE GASNET_PHYSMEM_MAX GASNET_BARRIER GASNET_RCV_THREAD GASNET_USE_FIREHOSE "
    "GASNET_REQUESTTIMEOUT_INITIAL GASNET_RECVDEPTH GASNET_SENDDEPTH UPC_SHARED_HEAP_SIZE "
    "SHMEM_SYMMETRIC_SIZE SHMEM_SYMMETRIC_HEAP_SIZE OMP_PROC_BIND OMP_PLACES OMP_WAIT_POLICY";

void record_begin(Text *json, const Job *job, const char *benchmark, const char *source,
                  int ranks) {
    TransportInfo info = transport_describe(job->transport);
    json_open(json, NULL, '{');
    json_integer(json, "format", RECORD_FORMAT);
    json_string(json, "benchmark", benchmark);
    json_string(json, "transport", info.name);
    json_string(json, "network", info.network);
    json_bool(json, "emulated", info.emulated);
    json_string(json, "source", source);
    json_integer(json, "ranks", ranks);
}

static void add_tuning(Text *json) {
    char names[sizeof tuning_variables];
    memcpy(names, tuning_variables, sizeof names);
    json_open(json, "tuning", '{');
    char *rest = NULL;
    for (char *name = strtok_r(names, " ", &rest); name; name = strtok_r(NULL, " ", &rest))
        if (getenv(name))
            json_string(json, name, getenv(name));
    json_close(json, '}');
}

static void add_machine(Text *json, const Job *job) {
    char model[128];
    host_cpu_model(model, sizeof model);
    json_string(json, "cpu", model);
    json_integer(json, "node_cpus", sysconf(_SC_NPROCESSORS_ONLN));
    json_integer(json, "nodes", job->nodes);
    json_integer(json, "ranks_per_node", job->node_ranks);
    json_string(json, "binding", job->bound ? "own CPUs" : "shared CPUs");
    json_integer(json, "cpus_per_rank", job->cpus);
    json_bool(json, "oversubscribed", job->oversubscribed);
}

void record_end(Text *json, const Job *job, const char *fft_library) {
    char date[32];
    time_t now = time(NULL);
    struct tm utc;
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
    json_open(json, "environment", '{');
    json_string(json, "date", date);
    json_string(json, "version", BUILD_VERSION);
    json_string(json, "compiler", BUILD_COMPILER);
    json_string(json, "flags", BUILD_FLAGS);
    json_open(json, "libraries", '{');
    json_string(json, "communication", transport_describe(job->transport).library);
    if (fft_library)
        json_string(json, "fft", fft_library);
    json_close(json, '}');
    add_machine(json, job);
    add_tuning(json);
    json_close(json, '}');
    json_close(json, '}');
    text_add(json, "\n");
}

void records_write(const Job *job, const JobOptions *options, Text *json) {
    Error error = {0};
    if (job->rank == 0 && options->json && json->length)
        append_lines(options->json, json, &error);
    if (fflush(stdout) != 0)
        fail_to_write(&error, "standard output");
    free(json->text);
    *json = (Text){0};
    job_require(job, &error);
}

bool prints_report(const Job *job, const JobOptions *options) {
    return job->rank == 0 && !(options->json && strcmp(options->json, "-") == 0);
}
