#ifndef FTBENCH_BENCHMARK_H
#define FTBENCH_BENCHMARK_H

#include "ft/results.h"

/* Collective. Warms up, then times and verifies each repetition. `meter` is the solver's, and
 * `turns` is NULL if the job runs alone. */
Results run_benchmark(const Job *job, const Request *request, Solver *solver, Meter *meter,
                      Turns *turns);

#endif
