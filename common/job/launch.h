#ifndef FTBENCH_LAUNCH_H
#define FTBENCH_LAUNCH_H

#include <stdbool.h>
#include <stdlib.h>

/* Whether mpirun, srun or one of their kind started this process. */
static inline bool started_by_process_manager(void) {
    return getenv("OMPI_COMM_WORLD_RANK") || getenv("PMIX_RANK") || getenv("PMI_RANK") ||
           getenv("PMI_ID") || getenv("SLURM_STEP_ID") || getenv("ALPS_APP_PE") ||
           getenv("PALS_RANKID");
}

#endif
