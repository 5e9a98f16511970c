/* The algorithm auto: tries settings on whole transforms, one kind of setting at a time. */
#ifndef FTBENCH_TUNER_H
#define FTBENCH_TUNER_H

#include "api/footprint.h"

enum { DEFAULT_TUNE_SECONDS = 10 };

/* What a rank needs, with any setting that the tuner may try. */
Footprint footprint_of(const Spec *spec);

/* Both must be the same on every rank, which is why all ranks choose alike. */
typedef struct {
    double seconds; /* of one transform */
    double spent;   /* with its preparation; infinite to end the tuning */
} TrialResult;

typedef TrialResult (*Trial)(void *state, const Spec *candidate);

/* Fills in the settings that the caller left open. */
Spec tune(const Spec *spec, Trial trial, void *state);

#endif
