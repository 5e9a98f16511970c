/* The CPU engine with threads that each take whole units, and are started once for a pass. */
#ifndef FTBENCH_CREW_H
#define FTBENCH_CREW_H

#include "engine/cpu.h"

/* For so many units at once, each thread has one to work on and one to follow. */
static inline int64_t units_in_hand(CpuSettings settings) {
    return settings.threads > 1 && settings.may_compute_ahead ? 2 * (int64_t)settings.threads : 1;
}

/* As cpu_engine_create and cpu_engine_bytes. In a step whose units are too few to go round, the
 * threads share each of them instead. */
Engine *crew_create(CpuSettings settings, const Step *steps, int count);
int64_t crew_bytes(CpuSettings settings, const Step *steps, int count);

#endif
