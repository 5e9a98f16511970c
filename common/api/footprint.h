/* The memory that a rank needs, known before anything is allocated. */
#ifndef FTBENCH_FOOTPRINT_H
#define FTBENCH_FOOTPRINT_H

#include "options/defaults.h"

typedef struct {
    int64_t segment_bytes;
    int64_t private_bytes; /* of the engine and the schedules */
    int64_t trial_bytes;   /* of an array to try transforms on, if the plan has none of its own */
    int64_t memory_bytes;  /* all those, and the tables of the plan and its transport */
    int slots, keys;
} Footprint;

/* Widens a footprint, which starts from zeros, so that it suits `spec` too. The tuner runs one
 * candidate at a time, in one segment. */
void footprint_cover(Footprint *footprint, const Spec *spec, bool is_tried);

#endif
