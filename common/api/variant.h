/* The defaults: from what was asked for to one way of running it. */
#ifndef FTBENCH_VARIANT_H
#define FTBENCH_VARIANT_H

#include "api/spec.h"
#include "engine/cpu.h"
#include "execute/executor.h"

typedef struct {
    PlanSettings plan;
    SendSettings send;
    CpuSettings engine;
} Variant;

Variant variant_of(const Spec *spec);

/* The plan of rank 0, which is the busiest. */
static inline Plan busiest_plan(const Spec *spec) {
    return plan_create(variant_of(spec).plan, 0);
}

#endif
