/* The defaults: from what was asked for to one way of running it. */
#ifndef FTBENCH_DEFAULTS_H
#define FTBENCH_DEFAULTS_H

#include "engine/crew.h"
#include "execute/executor.h"
#include "options/spec.h"

typedef struct {
    PlanSettings plan;
    SendSettings send;
    CpuSettings engine;
} Choices;

Choices choices_for(const Spec *spec);

/* Collective if there are listed boxes. */
static inline Plan plan_for(const Spec *spec) {
    return plan_create(choices_for(spec).plan, &spec->peers);
}

/* The same, with the steps of one rank. */
static inline Plan plan_on_rank(const Spec *spec, int rank) {
    Plan plan = plan_for(spec);
    plan_for_rank(&plan, rank);
    return plan;
}

/* The rank whose private memory stands for all. Of listed boxes, each rank knows its own needs. */
static inline int busiest_rank(const Spec *spec) {
    return spec->boxes[FIELD] || spec->boxes[SPECTRUM] ? spec->peers.rank : 0;
}

#endif
