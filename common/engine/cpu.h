/* The engine that computes on this rank's CPUs, inside `submit`. */
#ifndef FTBENCH_CPU_H
#define FTBENCH_CPU_H

#include "engine/choice.h"
#include "engine/engine.h"

typedef struct {
    EngineChoice choice;
    int element_bytes; /* of a complex number */
    int threads;
    bool estimates; /* FFTW plans without timing */
} CpuSettings;

/* For stages 0 to count - 1. NULL if memory has run out. */
Engine *cpu_engine_create(CpuSettings settings, const Stage *stages, int count);

/* The most that such an engine keeps allocated. */
int64_t cpu_engine_bytes(CpuSettings settings, const Stage *stages, int count);

#endif
