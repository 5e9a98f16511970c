/* A rank's OpenMP threads: that they exist, and that they run on the rank's own CPUs. */
#ifndef FTBENCH_TEAM_H
#define FTBENCH_TEAM_H

#include "runtime/job.h"

/* Collective. job_place, for a program with threads. Ends the job unless all of them start. */
void place_with_threads(Job *job, bool bind, int threads);

#endif
