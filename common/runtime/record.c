#include "runtime/record.h"

#include "build_info.h"
#include "machine/host.h"
#include "runtime/outputs.h"
#include "runtime/variables.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { RECORD_FORMAT = 1 };

static void add_fabric(Text *json, const char *layer, const Fabric *fabric) {
    json_open(json, "fabric", '{');
    json_string(json, "layer", layer[0] ? layer : NULL);
    json_string(json, "provider", fabric->provider);
    json_string(json, "device", fabric->device[0] ? fabric->device : NULL);
    if (fabric->rdma == RDMA_UNKNOWN)
        json_null(json, "rdma");
    else
        json_bool(json, "rdma", fabric->rdma == RDMA_YES);
    json_bool(json, "software", fabric->software);
    json_bool(json, "mixed", fabric->mixed);
    json_close(json, '}');
}

void record_begin(Text *json, const Job *job, const char *benchmark, int ranks,
                  const Fabric *fabric) {
    RuntimeInfo info = job->info;
    json_open(json, NULL, '{');
    json_integer(json, "format", RECORD_FORMAT);
    json_string(json, "benchmark", benchmark);
    json_string(json, "transport", info.name);
    json_string(json, "network", info.network);
    json_bool(json, "emulated", is_emulated(job, fabric));
    json_string(json, "source", "measured");
    json_integer(json, "ranks", ranks);
    if (fabric)
        add_fabric(json, info.layer, fabric);
}

/* The lengths of the runs of consecutive ranks that share a node. */
static void add_rank_blocks(Text *json, const Job *job) {
    json_open(json, "rank_blocks", '[');
    for (int first = 0, rank = 1; job->node_of && rank <= job->size; rank++)
        if (rank == job->size || job->node_of[rank] != job->node_of[first]) {
            json_integer(json, NULL, rank - first);
            first = rank;
        }
    json_close(json, ']');
}

static void add_machine(Text *json, const Job *job) {
    char model[128];
    host_cpu_model(model, sizeof model);
    json_string(json, "cpu", model);
    json_integer(json, "cpu_family", read_number("/proc/cpuinfo", "cpu family"));
    json_integer(json, "cpu_model", read_number("/proc/cpuinfo", "model\t"));
    json_integer(json, "node_cpus", sysconf(_SC_NPROCESSORS_ONLN));
    json_integer(json, "nodes", job->nodes);
    json_integer(json, "ranks_per_node", job->node_ranks);
    add_rank_blocks(json, job);
    json_string(json, "binding", job->bound ? "own CPUs" : "shared CPUs");
    json_bool(json, "shared_cores", job->shared_cores);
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
    json_string(json, "communication", job->info.library);
    if (fft_library)
        json_string(json, "fft", fft_library);
    json_close(json, '}');
    add_machine(json, job);
    variables_record(json, job);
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
