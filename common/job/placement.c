/* Which ranks share a node, and which CPUs they run on. */
#include "base/integers.h"
#include "base/memory.h"
#include "job/host.h"
#include "job/job.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

static uint64_t host_hash(void) {
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    uint64_t hash = UINT64_C(0xCBF29CE484222325); /* FNV-1a */
    for (const char *at = name; *at; at++)
        hash = (hash ^ (unsigned char)*at) * UINT64_C(0x100000001B3);
    return hash;
}

static void find_nodes(Job *job) {
    Keyed mine = {host_hash(), job->rank};
    Keyed *ranks = job_gather(job, &mine, sizeof mine);
    qsort(ranks, (size_t)job->size, sizeof *ranks, by_key);
    job->node_of = allocate(job->size, sizeof *job->node_of);
    job->nodes = job->node_ranks = job->node_rank = 0;
    for (int i = 0; i < job->size; i++) {
        job->nodes += i == 0 || ranks[i].key != ranks[i - 1].key;
        job->node_of[ranks[i].index] = job->nodes - 1;
        job->node_ranks += ranks[i].key == mine.key;
        job->node_rank += ranks[i].key == mine.key && ranks[i].index < job->rank;
    }
    free(ranks);
}

typedef struct {
    cpu_set_t mine;
    int node_cpus; /* that some rank of this node may use */
    int sharers;   /* ranks of this node that may use one of this rank's CPUs, itself included */
    bool all_the_same;
} Affinity;

static Affinity survey_affinity(const Job *job) {
    Affinity affinity = {.all_the_same = true};
    sched_getaffinity(0, sizeof affinity.mine, &affinity.mine);
    cpu_set_t *sets = job_gather(job, &affinity.mine, sizeof affinity.mine);
    cpu_set_t node = affinity.mine;
    for (int rank = 0; rank < job->size; rank++) {
        if (job->node_of[rank] != job->node_of[job->rank])
            continue;
        cpu_set_t common;
        CPU_AND(&common, &sets[rank], &affinity.mine);
        CPU_OR(&node, &node, &sets[rank]);
        affinity.sharers += CPU_COUNT(&common) > 0;
        affinity.all_the_same &= CPU_EQUAL(&sets[rank], &affinity.mine);
    }
    affinity.node_cpus = CPU_COUNT(&node);
    free(sets);
    return affinity;
}

static uint64_t topology(int cpu, const char *name) {
    char path[128];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/%s", cpu, name);
    return (uint64_t)max64(0, read_number(path, ""));
}

/* Takes an equal slice of the CPUs in socket and core order, so hardware threads stay together. */
static void bind_to_slice(const Job *job, const cpu_set_t *allowed) {
    Keyed cpus[CPU_SETSIZE];
    int count = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, allowed))
            cpus[count++] = (Keyed){topology(cpu, "physical_package_id") << 32 |
                                        topology(cpu, "thread_siblings_list"),
                                    cpu};
    qsort(cpus, (size_t)count, sizeof *cpus, by_key);
    cpu_set_t slice;
    CPU_ZERO(&slice);
    int first = job->node_rank * count / job->node_ranks;
    for (int i = first; i < first + count / job->node_ranks; i++)
        CPU_SET(cpus[i].index, &slice);
    sched_setaffinity(0, sizeof slice, &slice);
}

void job_place(Job *job, bool bind, int threads) {
    find_nodes(job);
    Affinity affinity = survey_affinity(job);
    if (bind) {
        if (affinity.all_the_same && affinity.node_cpus >= job->node_ranks)
            bind_to_slice(job, &affinity.mine);
        affinity = survey_affinity(job);
    }
    job->cpus = CPU_COUNT(&affinity.mine);
    bool crowded = job->node_ranks * threads > min64(affinity.node_cpus, host_cpu_quota()) ||
                   affinity.sharers * threads > job->cpus;
    job->oversubscribed = !job_all(job, !crowded);
    job->bound = job_all(job, affinity.sharers == 1);
    if (job->oversubscribed && job->rank == 0)
        fprintf(stderr,
                "ftbench: warning: ranks and their threads outnumber the CPUs they may use, "
                "so times say little; use fewer, or check the launcher's binding\n");
}
