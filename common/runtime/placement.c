/* Which ranks share a node, and which CPUs they run on. */
#include "base/integers.h"
#include "machine/host.h"
#include "machine/sockets.h"
#include "runtime/allocate.h"
#include "runtime/job.h"
#include "runtime/variables.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* Sorts by key, then by index. */
typedef struct {
    uint64_t key;
    int index;
} Keyed;

static int by_key(const void *a, const void *b) {
    const Keyed *first = a;
    const Keyed *second = b;
    if (first->key != second->key)
        return first->key < second->key ? -1 : 1;
    return first->index - second->index;
}

static void find_nodes(Job *job) {
    Keyed mine = {host_hash(), job->rank};
    Keyed *ranks = job_gather(job, &mine, sizeof mine);
    qsort(ranks, (size_t)job->size, sizeof *ranks, by_key);
    job->node_of = allocate(job->size, sizeof *job->node_of);
    job->nodes = job->node_ranks = job->node_rank = 0;
    for (int i = 0, first = 0; i < job->size; i++) {
        first = ranks[i].key == ranks[first].key ? first : i;
        job->node_of[ranks[i].index] = ranks[first].index;
        job->node_ranks += ranks[i].key == mine.key;
        job->node_rank += ranks[i].key == mine.key && ranks[i].index < job->rank;
    }
    /* From each node's first rank to its number. In the launcher's order, neighbours tend to share
     * a switch. */
    for (int rank = 0; rank < job->size; rank++)
        job->node_of[rank] =
            job->node_of[rank] == rank ? job->nodes++ : job->node_of[job->node_of[rank]];
    free(ranks);
}

static uint64_t topology(int cpu, const char *name) {
    char path[128];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/%s", cpu, name);
    return (uint64_t)read_number(path, "");
}

/* A core goes by its first hardware thread. */
static int core_of(int cpu) {
    uint64_t first = topology(cpu, "thread_siblings_list");
    return first < CPU_SETSIZE ? (int)first : cpu;
}

typedef struct {
    cpu_set_t cpus, cores;
} Mask;

typedef struct {
    Mask mine;
    int node_cpus;    /* that some rank of this node may use */
    int sharers;      /* ranks of this node that may use one of this rank's CPUs, itself included */
    int core_sharers; /* or one of its cores */
    int twins;        /* those whose CPUs are exactly this rank's */
    int twin_index;   /* this rank's place among them */
} Affinity;

static bool intersect(const cpu_set_t *a, const cpu_set_t *b) {
    cpu_set_t common;
    CPU_AND(&common, a, b);
    return CPU_COUNT(&common) > 0;
}

static Affinity survey_affinity(const Job *job) {
    Affinity affinity = {0};
    Mask *mine = &affinity.mine;
    sched_getaffinity(0, sizeof mine->cpus, &mine->cpus);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &mine->cpus))
            CPU_SET(core_of(cpu), &mine->cores);
    Mask *masks = job_gather(job, mine, sizeof *mine);
    cpu_set_t node = mine->cpus;
    for (int rank = 0; rank < job->size; rank++) {
        if (job->node_of[rank] != job->node_of[job->rank])
            continue;
        bool twin = CPU_EQUAL(&masks[rank].cpus, &mine->cpus);
        CPU_OR(&node, &node, &masks[rank].cpus);
        affinity.sharers += intersect(&masks[rank].cpus, &mine->cpus);
        affinity.core_sharers += intersect(&masks[rank].cores, &mine->cores);
        affinity.twins += twin;
        affinity.twin_index += twin && rank < job->rank;
    }
    affinity.node_cpus = CPU_COUNT(&node);
    free(masks);
    return affinity;
}

/* Ranks with equal masks share them out, so a launcher's binding to sockets is kept. Slices follow
 * socket and core order, and are whole cores while there are enough. */
static void bind_to_slice(const Affinity *affinity) {
    Keyed cpus[CPU_SETSIZE];
    int count = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &affinity->mine.cpus))
            cpus[count++] =
                (Keyed){topology(cpu, "physical_package_id") << 32 | (uint64_t)core_of(cpu), cpu};
    if (count < affinity->twins)
        return;
    qsort(cpus, (size_t)count, sizeof *cpus, by_key);
    int cores = CPU_COUNT(&affinity->mine.cores);
    bool by_core = cores >= affinity->twins;
    int units = by_core ? cores : count;
    int first = affinity->twin_index * units / affinity->twins;
    cpu_set_t slice;
    CPU_ZERO(&slice);
    for (int i = 0, unit = -1; i < count; i++) {
        unit += !by_core || i == 0 || cpus[i].key != cpus[i - 1].key;
        if (unit >= first && unit < first + units / affinity->twins)
            CPU_SET(cpus[i].index, &slice);
    }
    sched_setaffinity(0, sizeof slice, &slice);
}

static bool all_have_cpus(const Job *job, const Affinity *affinity, int each) {
    return job_all(job, job->node_ranks * each <= min64(affinity->node_cpus, host_cpu_quota()) &&
                            affinity->sharers * each <= job->cpus);
}

/* libfabric's sockets provider has a thread on the rank's CPU. Told to sleep when idle, it would
 * wait a time slice for each message behind a rank that spins. Traffic shows whether it is in use.
 */
static bool provider_needs_the_cpu(const Job *job) {
    const char *spin = getenv("FI_SOCKETS_PE_WAITTIME");
    if (strcmp(job->info.network, "ofi") != 0 || !job_all(job, spin && strcmp(spin, "0") == 0))
        return false;
    int64_t before = tcp_bytes_received();
    job_barrier(job);
    job_barrier(job); /* the first one's messages may have come before the count */
    return !job_all(job, tcp_bytes_received() == before);
}

void job_place(Job *job, bool bind, int threads) {
    find_nodes(job);
    variables_compare(job);
    Affinity affinity = survey_affinity(job);
    if (bind) {
        bind_to_slice(&affinity);
        affinity = survey_affinity(job);
    }
    job->cpus = CPU_COUNT(&affinity.mine.cpus);
    job->oversubscribed = !all_have_cpus(job, &affinity, threads);
    job->spare_cpu = all_have_cpus(job, &affinity, threads + 1);
    job->bound = job_all(job, affinity.sharers == 1);
    job->shared_cores = !job_all(job, affinity.core_sharers == 1) && job->bound;
    if ((provider_needs_the_cpu(job) || job->oversubscribed) && runtime.give_way)
        runtime.give_way();
    if (job->oversubscribed && job->rank == 0)
        fprintf(stderr,
                "ftbench: warning: ranks and their threads outnumber the CPUs they may use, "
                "so times say little; use fewer, or check the launcher's binding\n");
    if (job->shared_cores && job->rank == 0)
        fprintf(stderr, "ftbench: warning: some ranks are hardware threads of one core; for a core "
                        "each, use fewer a node, or give the launcher whole nodes\n");
}
