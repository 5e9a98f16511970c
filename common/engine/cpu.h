/* The engine that computes on this rank's CPUs, inside `submit`. */
#ifndef FTBENCH_CPU_H
#define FTBENCH_CPU_H

#include "engine/choice.h"
#include "engine/engine.h"

typedef struct {
    EngineChoice choice;
    int threads;
    bool may_compute_ahead; /* of the messages, so that threads can each take whole units */
    bool estimates;         /* FFTW plans without timing */
} CpuSettings;

/* NULL if memory has run out. */
Engine *cpu_engine_create(CpuSettings settings, const Step *steps, int count);

/* Lets the engine take units of a pass whose first it has not had. */
void cpu_begin_pass(Engine *engine, const Pass *pass);

/* The most that such an engine keeps allocated. */
int64_t cpu_engine_bytes(CpuSettings settings, const Step *steps, int count);

#endif
