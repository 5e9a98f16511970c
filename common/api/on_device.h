/* What a plan needs if it computes on a device. */
#ifndef FTBENCH_ON_DEVICE_H
#define FTBENCH_ON_DEVICE_H

#include "api/handle.h"

/* Collective. Opens it, builds its kernels, and settles how much of its memory each rank may use.
 */
bool open_device(ftb_plan *plan, Spec *spec, const ftb_options *options, NodePlace place,
                 Error *error);

/* Whether one chunk fits. */
bool check_device_memory(const Spec *spec, Error *error);

Engine *create_device_engine(ftb_plan *plan, const Spec *spec, Error *error);
void describe_device(ftb_info *info, const Spec *spec);

/* Whether the device has failed. Its error is then the plan's. */
bool note_device_failure(ftb_plan *plan);

#endif
