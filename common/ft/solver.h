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

/* Collective. Before an inverse, every rank must be done with the last field. */
void solver_forward(Solver *solver);
void solver_inverse(Solver *solver, int64_t iteration);
Field solver_field(const Solver *solver);

ftb_traffic solver_traffic_to(const Solver *solver, int rank);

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
