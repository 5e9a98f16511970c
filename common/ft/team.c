#include "ft/team.h"

#ifdef _OPENMP
#include "runtime/allocate.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* Given OMP_PLACES or OMP_PROC_BIND, the runtime ties every rank to the first place before main
 * starts. The places together are what the launcher allowed. */
static void allow_all_places(void) {
    cpu_set_t all;
    CPU_ZERO(&all);
    for (int place = 0; place < omp_get_num_places(); place++) {
        int count = omp_get_place_num_procs(place);
        int *cpus = allocate(count, sizeof *cpus);
        omp_get_place_proc_ids(place, cpus);
        for (int i = 0; i < count; i++)
            CPU_SET(cpus[i], &all);
        free(cpus);
    }
    if (CPU_COUNT(&all) > 0)
        sched_setaffinity(0, sizeof all, &all);
}

/* OpenMP runtimes exit with status 1, which here means a wrong answer, if a thread cannot start. */
static void explain_exit(int status, void *pending) {
    const Error *error = pending;
    (void)status;
    if (error->status == FTB_OK)
        return;
    error_print(error);
    _exit(exit_status_of(error));
}

/* Returns how many threads ran. */
static int start_team(int threads, bool bind) {
    Error *pending = allocate(1, sizeof *pending);
    fail(pending, FTB_RUNTIME_ERROR,
         "cannot start %d threads; raise ulimit -u or ulimit -v, or lower OMP_STACKSIZE", threads);
    on_exit(explain_exit, pending);
    cpu_set_t mine;
    sched_getaffinity(0, sizeof mine, &mine);
    omp_set_dynamic(0);
    int started = 0;
#pragma omp parallel num_threads(threads) reduction(+ : started)
    {
        if (bind)
            sched_setaffinity(0, sizeof mine, &mine);
        started++;
    }
    pending->status = FTB_OK;
    return started;
}

void place_with_threads(Job *job, bool bind, int threads) {
    if (bind)
        allow_all_places();
    job_place(job, bind, threads);
    int started = threads > 1 ? start_team(threads, bind) : 1;
    Error error = {0};
    if (started < threads)
        fail(&error, FTB_BAD_OPTION, "--threads %d, but %s allows only %d; change one", threads,
             omp_get_thread_limit() < threads  ? "OMP_THREAD_LIMIT"
             : omp_get_max_active_levels() < 1 ? "OMP_MAX_ACTIVE_LEVELS"
                                               : "the OpenMP runtime",
             started);
    job_require(job, &error);
}

void team_sleeps_during(int threads, void (*wait)(void *state), void *state) {
    pthread_barrier_t awake;
    pthread_barrier_init(&awake, NULL, (unsigned)threads);
#pragma omp parallel num_threads(threads)
    {
        if (omp_get_thread_num() == 0)
            wait(state);
        pthread_barrier_wait(&awake);
    }
    pthread_barrier_destroy(&awake);
}
#else
void place_with_threads(Job *job, bool bind, int threads) {
    job_place(job, bind, threads);
}

void team_sleeps_during(int threads, void (*wait)(void *state), void *state) {
    (void)threads;
    wait(state);
}
#endif
