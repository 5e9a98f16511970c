#ifndef FTBENCH_STATE_H
#define FTBENCH_STATE_H

#define CL_TARGET_OPENCL_VERSION 120

#include "device/layers.h"

#include <CL/cl.h>

enum { MOST_PINNED_PARTS = 64 };

typedef struct {
    Device device;
    cl_device_id id;
    cl_context context;
    cl_command_queue queues[QUEUES];
    cl_event marks[MOST_MARKS];
    cl_program program;
    cl_kernel kernels[KERNEL_COUNT];
    cl_mem pinned[MOST_PINNED_PARTS];
    void *mapped[MOST_PINNED_PARTS];
    struct PlannedFft *ffts[MOST_DEVICE_FFTS];
} OpenCl;

/* Whether `status` is success. Else it is kept as the error, with what the device was `doing`. */
bool opencl_check(Device *device, cl_int status, const char *doing);

/* Sets the id, the context, the queues and what is known of the device. */
void opencl_connect(OpenCl *cl, const DeviceRequest *request);
void opencl_build(Device *device, int real_bytes, const char *input);

int64_t vkfft_plan(Device *device, int fft, DeviceFft shape);
void vkfft_run(Device *device, int fft, void *buffer);
void vkfft_drop(Device *device);

#endif
