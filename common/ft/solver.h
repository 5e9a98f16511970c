/* What the benchmark times: a distributed forward transform, and inverses of the decayed spectrum.
 */
#ifndef FTBENCH_SOLVER_H
#define FTBENCH_SOLVER_H

#include "ft/meter.h"
#include "ft/request.h"
#include "nas/field.h"

typedef struct Solver Solver;

/* Collective. Allocates and plans, or ends the job with an error. */
Solver *solver_create(Job *job, const Request *request, Meter *meter);

/* Fills this rank's arrays with NaN, so that a piece that never arrives cannot pass. */
void solver_clear(Solver *solver);

/* Is told of each iteration's field. */
typedef void (*FieldReader)(void *state, int64_t iteration);

/* Whether a reader must end with a collective, which holds back the next iteration's writes. If
 * not, it must not communicate at all. */
static inline bool readers_meet(const ftb_info *info) {
    return !info->signals && !info->pipeline;
}

/* Collective. Iterations count from 1. */
void solver_forward(Solver *solver);
void solver_inverses(Solver *solver, Range iterations, FieldReader reader, void *state);
Field solver_field(const Solver *solver);

ftb_traffic solver_traffic_to(const Solver *solver, int rank);
ftb_bus_traffic solver_bus_traffic(const Solver *solver);

typedef struct {
    ftb_info info;
    bool lean; /* the tuner had no room for a third array */
    /* This machine's limits, with all ranks busy; NaN if not measured. */
    double copy_seconds; /* to read one whole array and write another */
    double peak_flops;   /* of all ranks together */
} Setup;

Setup solver_setup(const Solver *solver);

void warn_of_damaged_wisdom(const char *path);

#endif
