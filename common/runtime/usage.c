#include "runtime/usage.h"

#include "machine/clock.h"
#include "machine/host.h"

#include <glob.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* Places in a line of schedstat, and in a CPU's line of /proc/stat. */
enum { QUEUED_FIELD = 1, SOFTIRQ_FIELD = 6, STEAL_FIELD = 7 };

/* 0 if the line lacks it. */
static double field_of(const char *line, int index) {
    char *rest = (char *)line;
    double value = 0;
    for (int i = 0; i <= index; i++)
        value = strtod(rest, &rest);
    return value;
}

static double seconds_queued(void) {
    double seconds = 0;
    glob_t files = {0};
    glob("/proc/self/task/*/schedstat", GLOB_NOSORT, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        char line[128] = "";
        read_line_after(files.gl_pathv[i], "", line, sizeof line);
        seconds += 1e-9 * field_of(line, QUEUED_FIELD);
    }
    globfree(&files);
    return seconds;
}

double cpu_seconds(void) {
    struct timespec cpu;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    return (double)cpu.tv_sec + 1e-9 * (double)cpu.tv_nsec;
}

static void add_totals(Usage *usage, double sign) {
    char label[32];
    char line[256] = "";
    snprintf(label, sizeof label, "cpu%d ", usage->processor);
    read_line_after("/proc/stat", label, line, sizeof line);
    double tick = 1 / (double)sysconf(_SC_CLK_TCK);
    usage->packets += sign * tick * field_of(line, SOFTIRQ_FIELD);
    usage->stolen += sign * tick * field_of(line, STEAL_FIELD);
    usage->queued += sign * seconds_queued();
    struct rusage counts;
    getrusage(RUSAGE_SELF, &counts);
    usage->switches += sign * (double)counts.ru_nivcsw;
    usage->cpu += sign * cpu_seconds();
    usage->wall += sign * clock_seconds();
}

void usage_resume(Usage *usage) {
    usage->processor = sched_getcpu();
    add_totals(usage, -1);
}

void usage_pause(Usage *usage) {
    add_totals(usage, 1);
}

void usage_add(Usage *total, const Usage *more) {
    total->wall += more->wall;
    total->cpu += more->cpu;
    total->queued += more->queued;
    total->packets += more->packets;
    total->stolen += more->stolen;
    total->switches += more->switches;
}

double usage_lost(const Usage *usage, int threads) {
    return fmax(0, fmin(usage->queued, threads * usage->wall - usage->cpu) - usage->packets);
}
