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

/* The size of the buffer that holds a plane while it is worked on. Tiles need a few rows more. */
int64_t cpu_plane_bytes(const Stage *stage);

#endif
