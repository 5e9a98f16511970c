/* The variables that steer the drop-in. */
#ifndef FTBENCH_DROPIN_SETTINGS_H
#define FTBENCH_DROPIN_SETTINGS_H

#include "base/error.h"

typedef enum { ON_MPI, ON_RMA, ON_FFTW } Carrier;

/* FTBENCH_OPTIONS, or "". */
const char *options_text(void);

/* Sets those of such a text in `options`, and returns the one that the library does not know: the
 * transport. */
Carrier options_apply(const char *text, ftb_options *options, Error *error);

bool is_verbose(void);

#endif
