/* Times a served plan beside FFTW's own, where either may be the faster. */
#ifndef FTBENCH_DROPIN_RACE_H
#define FTBENCH_DROPIN_RACE_H

#include "service.h"

/* Collective. Returns FFTW's plan if that has won, with the reason in `error`, and else NULL.
 * Where nothing may be timed, it goes by the sizes. */
void *faster_plan_of_fftw(const Service *service, const Request *request, Error *error);

#endif
