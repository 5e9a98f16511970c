/* The MPI plans that the program holds. For a served one it gets a real serial plan that does
 * nothing, so that any call of FFTW's that is not intercepted still finds a valid plan. */
#ifndef FTBENCH_DROPIN_PLANS_H
#define FTBENCH_DROPIN_PLANS_H

#include "serving.h"

/* Collective. What the program is to hold, which is NULL where FFTW's own would be. */
void *plan_create(const Fftw *fftw, const Request *request);

typedef struct {
    const Service *service; /* NULL if FFTW is to execute the plan */
    bool is_timed;
    double start;
} Execution;

/* These two take any plan, from any thread. */
Execution execution_begin(const void *plan);
void execution_end(Execution execution);

/* Notes that any plan has another holder, who will destroy it too. */
void plan_hold(const void *plan);

/* Before FFTW destroys any plan. */
void plan_release(const void *plan);

#endif
