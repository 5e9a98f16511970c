/* --algorithm auto: tries settings on whole transforms, one kind of setting at a time. */
#ifndef FTBENCH_TUNER_H
#define FTBENCH_TUNER_H

#include "ft/request.h"

/* What the request needs of a rank, with any setting that the tuner may try. */
typedef struct {
    int64_t segment_bytes, memory_bytes;
    int slots;
} Footprint;

Footprint request_footprint(const Request *request, int ranks);

static inline Footprint footprint_of(const Request *request, Variant variant) {
    return request_footprint(request, variant.plan.process_rows * variant.plan.process_columns);
}

/* Collective. The slowest rank's seconds for one transform. */
typedef double (*Trial)(void *state, const Request *candidate);

/* Collective. Fills in the settings that the user left open, alike on every rank. */
Request tune(const Job *job, const Request *request, Trial trial, void *state);

#endif
