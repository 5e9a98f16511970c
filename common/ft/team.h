/* A rank's OpenMP threads: that they exist, and that they run on the rank's own CPUs. */
#ifndef FTBENCH_TEAM_H
#define FTBENCH_TEAM_H

#include "runtime/job.h"

/* Collective. job_place, for a program with threads. Ends the job unless all of them start. */
void place_with_threads(Job *job, bool bind, int threads);

/* The other threads sleep in the kernel while the caller waits, whatever OMP_WAIT_POLICY says. */
void team_sleeps_during(int threads, void (*wait)(void *state), void *state);

#endif
