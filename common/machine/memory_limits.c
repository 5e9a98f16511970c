#include "machine/memory_limits.h"

#include "base/integers.h"
#include "base/words.h"
#include "machine/files.h"
#include "machine/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define SMALLEST_HEAP (32 * MIB) /* a smaller mapping is some library's own */
#define SHM_REMEDY "enlarge it (--shm-size in a container), or use two-sided MPI"

typedef struct {
    int64_t resident;
    bool in_dev_shm;
} Mapping;

/* The mapping that holds `address`. For NULL, the writable one with the most resident bytes: a
 * large library's code, such as an OpenCL driver's, holds no arrays. */
static Mapping find_mapping(const char *address) {
    Mapping found = {0};
    FILE *file = fopen("/proc/self/smaps", "r");
    if (!file)
        return found;
    char line[1024];
    bool wanted = false;
    bool in_dev_shm = false;
    while (fgets(line, sizeof line, file)) {
        char *rest = NULL;
        uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-') {
            uintptr_t end = strtoull(rest + 1, &rest, 16);
            wanted = address ? start <= (uintptr_t)address && (uintptr_t)address < end
                             : strncmp(rest, " rw", 3) == 0;
            in_dev_shm = strstr(line, " /dev/shm/") != NULL;
        } else if (wanted && strncmp(line, "Rss:", 4) == 0) {
            int64_t resident = KIB * strtoll(line + 4, NULL, 10);
            if (resident >= found.resident)
                found = (Mapping){resident, in_dev_shm};
        }
    }
    fclose(file);
    return found;
}

static bool check_fit(int64_t bytes_per_rank, int ranks, int64_t available, const char *place,
                      const char *remedy, Error *error) {
    int64_t needed = bytes_per_rank > INT64_MAX / ranks ? INT64_MAX : bytes_per_rank * ranks;
    if (available < 0 || needed <= available)
        return true;
    return fail(error, FTB_NO_MEMORY,
                "this run needs %s of memory on a node (%d x %s), but %s has %s available; %s",
                size_text(needed).text, ranks, size_text(bytes_per_rank).text, place,
                size_text(available).text, remedy);
}

int64_t resident_bytes_of(char *memory, int64_t bytes) {
    int64_t page = sysconf(_SC_PAGESIZE);
    char *start = memory - (uintptr_t)memory % (uintptr_t)page;
    int64_t pages = ceil_div(memory + bytes - start, page);
    int64_t resident = 0;
    unsigned char states[4096];
    for (int64_t done = 0; done < pages; done += COUNT_OF(states)) {
        int64_t count = min64(COUNT_OF(states), pages - done);
        if (mincore(start + done * page, (size_t)(count * page), states) != 0)
            break;
        for (int64_t i = 0; i < count; i++)
            resident += states[i] & 1;
    }
    return min64(bytes, resident * page);
}

typedef struct {
    int64_t bytes_per_rank, held_per_rank;
    int node_ranks;
    int64_t available; /* on the node */
    Error *error;
    bool fits;
} MemoryCheck;

/* A limit may be the job's, or one rank's. One above the node's memory is the node's to refuse. */
static void check_cgroup(void *state, const char *folder) {
    MemoryCheck *check = state;
    int64_t headroom = cgroup_memory_headroom(folder);
    if (!check->fits || headroom >= check->available ||
        headroom / check->node_ranks >= check->bytes_per_rank)
        return;
    int ranks = cgroup_ranks(folder, check->node_ranks);
    check->fits = check_fit(check->bytes_per_rank, ranks, headroom + ranks * check->held_per_rank,
                            "its cgroup limit",
                            "ask for more memory, more nodes or a smaller problem", check->error);
}

bool check_memory_beside(int64_t bytes_per_rank, int64_t held_per_rank, int node_ranks,
                         Error *error) {
    int64_t available = read_number("/proc/meminfo", "MemAvailable") * KIB;
    if (available < 0)
        return true;
    MemoryCheck check = {bytes_per_rank, held_per_rank, node_ranks, available, error, true};
    for_each_cgroup("memory", check_cgroup, &check);
    return check.fits &&
           check_fit(bytes_per_rank, node_ranks, available + node_ranks * held_per_rank, "the node",
                     "use more nodes or a smaller problem", error);
}

static void lower_to_cgroup(void *state, const char *folder) {
    MemoryCheck *check = state;
    int64_t headroom = cgroup_memory_headroom(folder);
    if (headroom < check->available)
        check->available = min64(check->available, headroom * check->node_ranks /
                                                       cgroup_ranks(folder, check->node_ranks));
}

int64_t available_memory(int node_ranks) {
    MemoryCheck check = {.node_ranks = node_ranks,
                         .available = read_number("/proc/meminfo", "MemAvailable") * KIB};
    for_each_cgroup("memory", lower_to_cgroup, &check);
    return check.available;
}

bool check_memory(int64_t bytes_per_rank, int node_ranks, Error *error) {
    int64_t largest = find_mapping(NULL).resident;
    return check_memory_beside(bytes_per_rank, largest < SMALLEST_HEAP ? 0 : largest, node_ranks,
                               error);
}

bool check_address_space(int64_t bytes_per_rank, int mapped_ranks, Error *error) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return true;
    int64_t left = (int64_t)limit.rlim_cur - KIB * read_number("/proc/self/status", "VmSize");
    return check_fit(bytes_per_rank, mapped_ranks, max64(0, left), "a rank's address space",
                     "raise ulimit -v", error);
}

bool check_shared_memory(int64_t bytes_per_rank, int node_ranks, Error *error) {
    return node_ranks == 1 || check_fit(bytes_per_rank, node_ranks, free_space("/dev/shm"),
                                        "/dev/shm", SHM_REMEDY, error);
}

bool check_segment_backing(char *segment, int64_t bytes, int node_ranks, Error *error) {
    return !find_mapping(segment).in_dev_shm ||
           check_fit(bytes, node_ranks,
                     free_space("/dev/shm") + node_ranks * resident_bytes_of(segment, bytes),
                     "/dev/shm", SHM_REMEDY, error);
}
