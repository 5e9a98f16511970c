/* What the benchmark times: a distributed forward transform, and inverses of the decayed spectrum.
 */
#ifndef FTBENCH_SOLVER_H
#define FTBENCH_SOLVER_H

#include "base/json.h"
#include "ft/request.h"
#include "verify/field.h"

typedef struct Solver Solver;

/* Collective. Allocates and plans, or ends the job with an error. */
Solver *solver_create(const Job *job, const Request *request, Meter *meter);

/* Fills this rank's arrays with NaN, so that a piece that never arrives cannot pass. */
void solver_clear(Solver *solver);

void solver_forward(Solver *solver);
void solver_inverse(Solver *solver, int64_t iteration);
Field solver_field(const Solver *solver);

typedef struct {
    Variant variant;
    bool frugal; /* the tuner had no room for a third array */
    double plan_seconds, allocate_seconds, tune_seconds;
    /* This machine's limits, with all ranks busy; NaN if not measured. */
    double copy_seconds; /* to read one whole array and write another */
    double peak_flops;   /* of all ranks together */
} Setup;

Setup solver_setup(const Solver *solver);

#endif
