/* Decides whether the library takes a request, and says so. */
#ifndef FTBENCH_DROPIN_SERVING_H
#define FTBENCH_DROPIN_SERVING_H

#include "service.h"

/* Collective. Returns FFTW's own plan, unless `service` has got a transform. `is_ready` says
 * whether this rank could keep that. */
void *serve_or_pass(Service *service, const Fftw *fftw, const Request *request, bool is_ready);

#endif
