/* With FAULT=pin, a shared heap is resident from the start, as a network card has it. */
#include "base/memory.h"
#include "runtime/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker fixes these names
void __real_job_place(Job *job, bool bind, int threads);

void __wrap_job_place(Job *job, bool bind, int threads) {
    const char *fault = getenv("FAULT");
    FILE *maps = fault && strcmp(fault, "pin") == 0 ? fopen("/proc/self/maps", "r") : NULL;
    char line[1024];
    while (maps && fgets(line, sizeof line, maps)) {
        char *start = NULL;
        char *end = NULL;
        if (strstr(line, " /dev/shm/") &&
            sscanf(line, "%p-%p", (void **)&start, (void **)&end) == 2)
            for (volatile char *page = start; page < end; page += SEGMENT_ALIGNMENT)
                (void)*page;
    }
    if (maps)
        fclose(maps);
    __real_job_place(job, bind, threads);
}
// NOLINTEND(bugprone-reserved-identifier)
