#include "runtime/launch.h"

#include "base/integers.h"
#include "machine/host.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A shell inside a job step has Slurm's variables too. */
static bool is_task_of_srun(void) {
    char path[64];
    char rest[16];
    snprintf(path, sizeof path, "/proc/%d/comm", (int)getppid());
    return read_line_after(path, "slurmstepd", rest, sizeof rest);
}

bool check_launched_alone(const char *library, Error *error) {
    const struct {
        const char *variable, *launcher;
        bool applies;
    } launchers[] = {{"SLURM_STEP_NUM_TASKS", "srun", is_task_of_srun()},
                     {"OMPI_COMM_WORLD_SIZE", "Open MPI's mpirun", true},
                     {"PMI_SIZE", "a PMI launcher, such as MPICH's mpiexec,", true},
                     {"PALS_LOCAL_SIZE", "PALS", true}};
    for (int i = 0; i < COUNT_OF(launchers); i++) {
        const char *count = launchers[i].applies ? getenv(launchers[i].variable) : NULL;
        if (count)
            return strtol(count, NULL, 10) <= 1 ||
                   fail(error, FTB_BAD_OPTION,
                        "%s started %s processes, but each is a job of one rank to %s, which this "
                        "program was built with; use that library's own launcher, or under srun "
                        "its --mpi plugin",
                        launchers[i].launcher, count, library);
    }
    return true;
}
