#ifndef FTBENCH_LAUNCH_H
#define FTBENCH_LAUNCH_H

#include "base/error.h"

#include <stdbool.h>
#include <stdlib.h>

/* Whether mpirun, srun or one of their kind started this process. Slurm's own variables do not
 * tell: a shell inside a job step has them too. */
static inline bool started_by_process_manager(void) {
    return getenv("OMPI_COMM_WORLD_RANK") || getenv("PMIX_RANK") || getenv("PMI_RANK") ||
           getenv("PMI_ID") || getenv("ALPS_APP_PE") || getenv("PALS_RANKID");
}

/* For a job of one rank. Another library's launcher makes several such jobs, side by side. */
bool check_launched_alone(const char *library, Error *error);

#endif
