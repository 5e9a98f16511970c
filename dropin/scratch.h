/* Arrays to time plans on. The program's own will not do even with FFTW_MEASURE: FFTW leaves them
 * alone if it has wisdom, and a program may rely on that. */
#ifndef FTBENCH_DROPIN_SCRATCH_H
#define FTBENCH_DROPIN_SCRATCH_H

#include "layout.h"

/* Collective. Gives `request` zeroed arrays that are placed and aligned like its own, and returns
 * them for free(). NULL on all ranks, if it may not time anything or they would be too large. */
void *scratch_for(Request *request, const Layout *layout);

#endif
