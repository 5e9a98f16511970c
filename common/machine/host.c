#include "machine/host.h"

#include "base/integers.h"
#include "base/scramble.h"
#include "base/words.h"
#include "machine/files.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { NAME_BYTES = 64 };

bool read_line_after(const char *path, const char *label, char *value, size_t capacity) {
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    char line[1024];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, label, strlen(label)) == 0;
    fclose(file);
    if (found) {
        const char *rest = line + strlen(label);
        rest += strspn(rest, " \t:");
        snprintf(value, capacity, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    return found;
}

int64_t read_number(const char *path, const char *label) {
    char value[64];
    const char *digits = value;
    int64_t number = 0;
    return read_line_after(path, label, value, sizeof value) && read_digits(&digits, &number)
               ? number
               : -1;
}

static int64_t read_in(const char *folder, const char *name, const char *label) {
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return read_number(path, label);
}

/* File cache counts as free, since the kernel gives it up. */
int64_t cgroup_memory_headroom(const char *folder) {
    bool unified = read_in(folder, "memory.max", "") >= 0;
    int64_t limit = read_in(folder, unified ? "memory.max" : "memory.limit_in_bytes", "");
    if (limit < 0)
        return INT64_MAX;
    int64_t used = read_in(folder, unified ? "memory.current" : "memory.usage_in_bytes", "");
    used -= max64(
        0, read_in(folder, "memory.stat", unified ? "inactive_file " : "total_inactive_file "));
    used -=
        max64(0, read_in(folder, "memory.stat", unified ? "active_file " : "total_active_file "));
    return max64(0, limit - max64(0, used));
}

static int64_t cpu_quota(const char *folder) {
    int64_t quota = read_in(folder, "cpu.cfs_quota_us", "");
    int64_t period = read_in(folder, "cpu.cfs_period_us", "");
    if (quota < 0) { /* version 2 has both on one line */
        quota = read_in(folder, "cpu.max", "");
        char label[32];
        snprintf(label, sizeof label, "%lld ", (long long)quota);
        period = read_in(folder, "cpu.max", label);
    }
    return quota > 0 && period > 0 ? ceil_div(quota, period) : INT64_MAX;
}

/* A list shows a process of another PID namespace as 0, so that it has no name to tell it by. */
static bool may_be_named(int64_t process, const char *name) {
    char path[64];
    char found[NAME_BYTES];
    snprintf(path, sizeof path, "/proc/%lld/comm", (long long)process);
    return !read_line_after(path, "", found, sizeof found) || strcmp(found, name) == 0;
}

/* -1 if the cgroup has no list. */
// NOLINTNEXTLINE(misc-no-recursion)
static int count_named(const char *folder, const char *name, int most) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/cgroup.procs", folder);
    FILE *list = fopen(path, "r");
    if (!list)
        return -1;
    int count = 0;
    for (char line[32]; count < most && fgets(line, sizeof line, list);)
        count += may_be_named(strtoll(line, NULL, 10), name);
    fclose(list);
    DIR *children = opendir(folder);
    for (const struct dirent *child; children && count < most && (child = readdir(children));)
        if (child->d_type == DT_DIR && strcmp(child->d_name, ".") != 0 &&
            strcmp(child->d_name, "..") != 0) {
            snprintf(path, sizeof path, "%s/%s", folder, child->d_name);
            count += (int)max64(0, count_named(path, name, most - count));
        }
    if (children)
        closedir(children);
    return count;
}

int cgroup_ranks(const char *folder, int node_ranks) {
    char name[NAME_BYTES];
    int count = read_line_after("/proc/self/comm", "", name, sizeof name)
                    ? count_named(folder, name, node_ranks)
                    : -1;
    return count > 0 ? count : node_ranks;
}

void for_each_cgroup(const char *controller, CgroupVisitor visit, void *state) {
    char *list = read_file("/proc/self/cgroup", MIB);
    if (!list)
        return;
    char *rest = NULL;
    for (char *line = strtok_r(list, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *controllers = strchr(line, ':');
        char *path = controllers ? strchr(++controllers, ':') : NULL;
        if (!path)
            continue;
        *path++ = '\0';
        if (*controllers && !strstr(controllers, controller))
            continue;
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s%s", controllers, path);
        while (strlen(folder) >= strlen("/sys/fs/cgroup")) {
            visit(state, folder);
            *strrchr(folder, '/') = '\0';
        }
    }
    free(list);
}

static void lower_to_quota(void *least, const char *folder) {
    *(int64_t *)least = min64(*(int64_t *)least, cpu_quota(folder));
}

int64_t host_cpu_quota(void) {
    int64_t least = INT64_MAX;
    for_each_cgroup("cpu", lower_to_quota, &least);
    return least;
}

void host_cpu_model(char *model, size_t capacity) {
    struct utsname system;
    if (!read_line_after("/proc/cpuinfo", "model name", model, capacity))
        snprintf(model, capacity, "%s", uname(&system) == 0 ? system.machine : "unknown");
}

int64_t peak_rss_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * KIB;
}

int64_t huge_page_bytes(void) {
    const char *path = "/proc/self/smaps_rollup";
    return KIB * (max64(0, read_number(path, "AnonHugePages")) +
                  max64(0, read_number(path, "ShmemPmdMapped")));
}

uint64_t host_hash(void) {
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    return hash_text(name);
}
