#include "ft/scratch.h"

#include "base/integers.h"
#include "base/words.h"
#include "machine/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ALWAYS_FREE INT64_C(10000000000)

static int open_nameless(const char *folder) {
    int descriptor = open(folder, O_TMPFILE | O_RDWR, 0600);
    if (descriptor >= 0 || errno != EOPNOTSUPP)
        return descriptor;
    char path[4200];
    snprintf(path, sizeof path, "%s/ftbench-XXXXXX", folder);
    descriptor = mkstemp(path);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

static bool check_space(const char *folder, int64_t bytes, Error *error) {
    int64_t space = free_space(folder);
    return space - ALWAYS_FREE >= bytes ||
           fail(error, FTB_FILE_ERROR,
                "--scratch needs %s in '%s' and leaves 10 GB free, but there is only %s; choose "
                "another folder, or --precision single",
                size_text(bytes).text, folder, size_text(space).text);
}

/* Nodes may share the file system, so they take turns to check and reserve. */
static void reserve(const Job *job, const char *folder, int descriptor, int64_t bytes) {
    Error error = {0};
    for (int node = 0; node < job->nodes; node++) {
        bool my_turn = job->node_of[job->rank] == node;
        if (my_turn)
            check_space(folder, bytes * job->node_ranks, &error);
        job_require(job, &error);
        if (my_turn && (errno = posix_fallocate(descriptor, 0, bytes)) != 0)
            fail_to_write(&error, folder);
        job_require(job, &error);
    }
}

Scratch scratch_create(const Job *job, const char *folder, char *segment, int64_t bytes) {
    Error error = {0};
    int descriptor = open_nameless(folder);
    if (descriptor < 0)
        fail_to_write(&error, folder);
    job_require(job, &error);
    reserve(job, folder, descriptor, bytes);
    if (mmap(segment, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor,
             0) == MAP_FAILED)
        fail(&error, FTB_FILE_ERROR, "cannot map a file in '%s': %s; choose another folder", folder,
             strerror(errno));
    job_require(job, &error);
    return (Scratch){.descriptor = descriptor, .memory = segment};
}

/* The kernel shortens each request to its own read-ahead size. */
void scratch_read_ahead(const Scratch *scratch, int64_t offset, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += 128 * KIB)
        (void)posix_fadvise(scratch->descriptor, offset + done, 128 * KIB, POSIX_FADV_WILLNEED);
}

void scratch_discard(const Scratch *scratch, int64_t offset, int64_t bytes) {
    (void)fallocate(scratch->descriptor, FALLOC_FL_ZERO_RANGE, offset, bytes); /* only saves time */
}
