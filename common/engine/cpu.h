/* The engine that computes on this rank's CPUs, inside `submit`. */
#ifndef FTBENCH_CPU_H
#define FTBENCH_CPU_H

#include "engine/choice.h"
#include "engine/engine.h"

typedef struct {
    EngineChoice choice;
    int threads;
    bool estimates; /* FFTW plans without timing */
} CpuSettings;

/* NULL if memory has run out. */
Engine *cpu_engine_create(CpuSettings settings, const Step *steps, int count);

/* The most that such an engine keeps allocated. */
int64_t cpu_engine_bytes(CpuSettings settings, const Step *steps, int count);

#endif
