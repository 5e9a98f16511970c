/* What the two layers share. */
#ifndef FTBENCH_LAYERS_H
#define FTBENCH_LAYERS_H

#include "device/device.h"

/* Each returns NULL only if memory has run out. A device that has failed must be closed. */
Device *opencl_open(const DeviceRequest *request);
Device *cuda_open(const DeviceRequest *request);

/* Which of device->count to use, or -1 and an error. */
int choose_device(Device *device, const DeviceRequest *request);

/* An index would not do: a batch system may show each rank only its own device, as number 0. */
enum { UUID_BYTES = 16 };
uint64_t identity_of(const void *uuid);

/* The whole program, after a layer's `macros`. The caller frees it. NULL on failure. */
char *kernel_source(Device *device, const char *macros, const char *input);
const char *kernel_name(KernelName kernel);

static inline int64_t groups_of(const Arguments *arguments) {
    return arguments->planes * arguments->rows *
           ((arguments->width + GROUP_REALS - 1) / GROUP_REALS);
}

#endif
