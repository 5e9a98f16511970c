#ifndef SOLVER_H
#define SOLVER_H

#include <ftbench.h>

extern const int64_t sizes[3];

/* Collective, with a plan for a real field of `sizes`. Returns this rank's largest error. */
double solve_poisson(ftb_plan *plan, double *u);

#endif
