/* A plan's steps, as one rank's engine knows them. */
#ifndef FTBENCH_STAGES_OF_PLAN_H
#define FTBENCH_STAGES_OF_PLAN_H

#include "engine/stage.h"
#include "plan/plan.h"

static inline int stage_index(const Plan *plan, Direction direction, int step) {
    return (int)direction * plan->step_count + step;
}

/* Returns how many there are. */
int stages_of(const Plan *plan, int rank, Stage stages[MOST_STAGES]);

#endif
