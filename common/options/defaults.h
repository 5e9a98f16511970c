/* The defaults: from what was asked for to one way of running it. */
#ifndef FTBENCH_DEFAULTS_H
#define FTBENCH_DEFAULTS_H

#include "engine/cpu.h"
#include "execute/executor.h"
#include "options/spec.h"

typedef struct {
    PlanSettings plan;
    SendSettings send;
    CpuSettings engine;
} Variant;

Variant variant_of(const Spec *spec);

/* Collective if there are listed boxes. */
static inline Plan plan_for(const Spec *spec) {
    return plan_create(variant_of(spec).plan, &spec->peers);
}

/* The rank whose private memory stands for all. Of listed boxes, each rank knows its own needs. */
static inline int busiest_rank(const Spec *spec) {
    return spec->boxes[FIELD] || spec->boxes[SPECTRUM] ? spec->peers.rank : 0;
}

#endif
