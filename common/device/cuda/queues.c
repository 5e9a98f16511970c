/* CUDA's table: the device, its memory, copies, launches and marks. */
#include "device/cuda/state.h"

#include <stdio.h>
#include <stdlib.h>

bool cuda_check(Device *device, cudaError_t status, const char *doing) {
    bool full = status == cudaErrorMemoryAllocation;
    return status == cudaSuccess ||
           fail(&device->error, full ? FTB_NO_MEMORY : FTB_RUNTIME_ERROR,
                "CUDA failed while %s on %s: %s%s", doing, device->name, cudaGetErrorString(status),
                full ? "; set a lower `device_memory`" : "");
}

Cuda *cuda_enter(Device *device) {
    Cuda *cuda = (Cuda *)device;
    return !device_failed(device) && cuda_check(device, cudaSetDevice(cuda->index), "starting")
               ? cuda
               : NULL;
}

static void *allocate(Device *device, int64_t bytes) {
    void *buffer = NULL;
    if (cuda_enter(device))
        cuda_check(device, cudaMalloc(&buffer, (size_t)bytes), "allocating");
    return buffer;
}

static void release(Device *device, void *buffer) {
    (void)device;
    if (buffer)
        cudaFree(buffer);
}

static int64_t size_of(Device *device, void *buffer) {
    struct cudaPointerAttributes found;
    if (cudaPointerGetAttributes(&found, buffer) != cudaSuccess)
        return 0;
    bool mine = found.type == cudaMemoryTypeDevice && found.device == ((Cuda *)device)->index;
    return mine || found.type == cudaMemoryTypeManaged ? INT64_MAX : 0;
}

static void pin(Device *device, char *memory, int64_t bytes) {
    Cuda *cuda = cuda_enter(device);
    if (cuda && cudaHostRegister(memory, (size_t)bytes, cudaHostRegisterDefault) == cudaSuccess)
        cuda->pinned = memory;
    else
        cudaGetLastError(); /* or the caller would find it */
}

static void transfer(Device *device, Queue queue, const Transfer *t) {
    Cuda *cuda = cuda_enter(device);
    if (!cuda)
        return;
    char *there = (char *)t->buffer + t->offset;
    size_t bytes = (size_t)t->bytes;
    size_t rows = (size_t)t->rows;
    cudaError_t status =
        t->to_device ? cudaMemcpy2DAsync(there, (size_t)t->pitch, t->host, (size_t)t->host_pitch,
                                         bytes, rows, cudaMemcpyHostToDevice, cuda->queues[queue])
                     : cudaMemcpy2DAsync(t->host, (size_t)t->host_pitch, there, (size_t)t->pitch,
                                         bytes, rows, cudaMemcpyDeviceToHost, cuda->queues[queue]);
    cuda_check(device, status, "copying");
}

static void fill(Device *device, void *buffer, int64_t bytes) {
    Cuda *cuda = cuda_enter(device);
    if (cuda)
        cuda_check(device, cudaMemsetAsync(buffer, 0xFF, (size_t)bytes, cuda->queues[COMPUTING]),
                   "filling memory");
}

static void launch(Device *device, KernelName name, void *const buffers[3],
                   const Arguments *arguments) {
    Cuda *cuda = cuda_enter(device);
    void *values[] = {(void *)&buffers[0], (void *)&buffers[1], (void *)&buffers[2],
                      (void *)arguments};
    if (cuda)
        cuda_check(device,
                   cudaLaunchKernel(cuda->kernels[name],
                                    (dim3){(unsigned)groups_of(arguments), 1, 1},
                                    (dim3){GROUP_ITEMS, 1, 1}, values, 0, cuda->queues[COMPUTING]),
                   "starting a kernel");
}

static void mark(Device *device, Queue queue, int index) {
    Cuda *cuda = cuda_enter(device);
    if (cuda)
        cuda_check(device, cudaEventRecord(cuda->marks[index], cuda->queues[queue]), "queueing");
}

static bool reached(Device *device, int index) {
    cudaError_t status =
        device_failed(device) ? cudaSuccess : cudaEventQuery(((Cuda *)device)->marks[index]);
    if (status == cudaErrorNotReady)
        return false;
    cuda_check(device, status, "working");
    return true;
}

static void await(Device *device, Queue queue, int index) {
    Cuda *cuda = cuda_enter(device);
    if (cuda)
        cuda_check(device, cudaStreamWaitEvent(cuda->queues[queue], cuda->marks[index], 0),
                   "queueing");
}

static void finish(Device *device) {
    Cuda *cuda = (Cuda *)device;
    for (int queue = 0; queue < QUEUES && cuda->queues[queue]; queue++)
        cuda_check(device, cudaStreamSynchronize(cuda->queues[queue]), "working");
}

static void close_device(Device *device) {
    Cuda *cuda = (Cuda *)device;
    finish(device);
    cufft_drop(device);
    if (cuda->pinned)
        cudaHostUnregister(cuda->pinned);
    if (cuda->program)
        cudaLibraryUnload(cuda->program);
    for (int i = 0; i < MOST_MARKS && cuda->marks[i]; i++)
        cudaEventDestroy(cuda->marks[i]);
    for (int queue = 0; queue < QUEUES && cuda->queues[queue]; queue++)
        cudaStreamDestroy(cuda->queues[queue]);
    free(cuda);
}

static void connect_to(Cuda *cuda, const DeviceRequest *request) {
    Device *device = &cuda->device;
    cudaError_t status = cudaGetDeviceCount(&device->count);
    if (status != cudaSuccess || device->count == 0) {
        fail(&device->error, FTB_RUNTIME_ERROR,
             "there is no CUDA device (%s); check with nvidia-smi", cudaGetErrorString(status));
        return;
    }
    if (request->current && !request->indices)
        cuda_check(device, cudaGetDevice(&cuda->index), "starting");
    else
        cuda->index = choose_device(device, request);
    struct cudaDeviceProp properties;
    if (!cuda_enter(device) ||
        !cuda_check(device, cudaGetDeviceProperties(&properties, cuda->index), "starting"))
        return;
    snprintf(device->name, sizeof device->name, "%.95s", properties.name);
    device->identity = identity_of(properties.uuid.bytes);
    cuda->architecture = 10 * properties.major + properties.minor;
    size_t free_bytes = 0;
    status = cudaMemGetInfo(&free_bytes, &(size_t){0});
    device->free_bytes = (int64_t)free_bytes;
    for (int queue = 0; queue < QUEUES && status == cudaSuccess; queue++)
        status = cudaStreamCreateWithFlags(&cuda->queues[queue], cudaStreamNonBlocking);
    for (int i = 0; i < MOST_MARKS && status == cudaSuccess; i++)
        status = cudaEventCreateWithFlags(&cuda->marks[i], cudaEventDisableTiming);
    cuda_check(device, status, "starting");
}

Device *cuda_open(const DeviceRequest *request) {
    static const DeviceTable table = {.build = cuda_build,
                                      .allocate = allocate,
                                      .release = release,
                                      .size_of = size_of,
                                      .pin = pin,
                                      .transfer = transfer,
                                      .fill_with_nan = fill,
                                      .launch = launch,
                                      .run_fft = cufft_run,
                                      .plan_fft = cufft_plan,
                                      .drop_ffts = cufft_drop,
                                      .mark = mark,
                                      .reached = reached,
                                      .await = await,
                                      .finish = finish,
                                      .close = close_device};
    Cuda *cuda = calloc(1, sizeof *cuda);
    if (!cuda)
        return NULL;
    cuda->device.table = &table;
    connect_to(cuda, request);
    return &cuda->device;
}
