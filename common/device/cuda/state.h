#ifndef FTBENCH_STATE_H
#define FTBENCH_STATE_H

#include "device/layers.h"

#include <cuda_runtime_api.h>
#include <cufft.h>

typedef struct {
    bool planned;
    cufftHandle handle;
    DeviceFft shape;
} PlannedFft;

typedef struct {
    Device device;
    int index;
    int architecture; /* 90 for sm_90 */
    cudaStream_t queues[QUEUES];
    cudaEvent_t marks[MOST_MARKS];
    cudaLibrary_t program;
    cudaKernel_t kernels[KERNEL_COUNT];
    char *pinned;
    PlannedFft ffts[MOST_DEVICE_FFTS];
    void *work; /* which all FFTs share, as they run in turn */
    size_t work_bytes;
} Cuda;

/* Whether `status` is success. Else it is kept as the error, with what the device was `doing`. */
bool cuda_check(Device *device, cudaError_t status, const char *doing);

/* Makes the device the thread's current one. NULL if it has failed. */
Cuda *cuda_enter(Device *device);

/* The kernels' machine code, which the caller frees, or NULL. It needs no GPU. */
char *cuda_compile(Device *device, int architecture, const char *input);
void cuda_build(Device *device, int real_bytes, const char *input);

int64_t cufft_plan(Device *device, int fft, DeviceFft shape);
void cufft_run(Device *device, int fft, void *buffer);
void cufft_drop(Device *device);

#endif
