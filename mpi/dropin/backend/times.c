#include "times.h"

#include "machine/clock.h"

#include <errno.h>
#include <limits.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, ranks;
/* Whole numbers, which no locale of the program's prints otherwise. */
static atomic_llong served, passed, transforms, plan_nanoseconds, transform_nanoseconds;

static const char *folder(void) {
    const char *name = getenv("FTBENCH_TIMES");
    return name && *name ? name : NULL;
}

bool times_are_kept(void) {
    return folder() != NULL;
}

static long long nanoseconds_since(double start) {
    return (long long)(1e9 * (clock_seconds() - start));
}

void times_add_plan(double start, bool is_served) {
    plan_nanoseconds += nanoseconds_since(start);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    ++*(is_served ? &served : &passed);
}

void times_add_transform(double start) {
    transform_nanoseconds += nanoseconds_since(start);
    transforms++;
}

__attribute__((destructor)) static void write_times(void) {
    const char *name = folder();
    if (!name || served + passed == 0)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/times-XXXXXX", name);
    int file = mkstemp(path);
    if (file < 0 ||
        dprintf(file,
                "{\"rank\": %d, \"ranks\": %d, \"served\": %lld, \"passed\": %lld, \"transforms\": "
                "%lld, "
                "\"plan_nanoseconds\": %lld, \"transform_nanoseconds\": %lld}\n",
                rank, ranks, served + 0, passed + 0, transforms + 0, plan_nanoseconds + 0,
                transform_nanoseconds + 0) < 0 ||
        close(file) != 0)
        fprintf(stderr, "ftbench: error: cannot write into FTBENCH_TIMES, which is '%s': %s\n",
                name, strerror(errno));
}
