/* Arrays that live in a file, and pass through memory as the kernel's file cache. */
#ifndef FTBENCH_SCRATCH_H
#define FTBENCH_SCRATCH_H

#include "runtime/job.h"

typedef struct {
    int descriptor;
    char *memory; /* NULL if the arrays are in memory */
} Scratch;

/* Collective. Reserves a file that has no name, so that nothing is left however the run ends, and
 * maps it over the start of `segment`. */
Scratch scratch_create(const Job *job, const char *folder, char *segment, int64_t bytes);

/* Starts reading a range that will soon be needed. */
void scratch_read_ahead(const Scratch *scratch, int64_t offset, int64_t bytes);

/* Forgets a range, so that overwriting it does not first read it. Its space stays reserved. */
void scratch_discard(const Scratch *scratch, int64_t offset, int64_t bytes);

#endif
