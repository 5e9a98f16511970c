/* OpenCL's table: memory, copies, launches and marks. */
#include "device/opencl/state.h"

#include "base/integers.h"

#include <stdlib.h>

static void *allocate(Device *device, int64_t bytes) {
    if (device_failed(device))
        return NULL;
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(((OpenCl *)device)->context, CL_MEM_READ_WRITE, (size_t)bytes,
                                   NULL, &status);
    opencl_check(device, status, "allocating");
    return buffer;
}

static void release(Device *device, void *buffer) {
    (void)device;
    if (buffer)
        clReleaseMemObject(buffer);
}

static int64_t size_of(Device *device, void *buffer) {
    cl_context context = NULL;
    size_t bytes = 0;
    clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL);
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    return context == ((OpenCl *)device)->context ? (int64_t)bytes : 0;
}

/* OpenCL has no call for it. Drivers that can, pin memory that is wrapped in a buffer and mapped.
 */
static void pin(Device *device, char *memory, int64_t bytes) {
    OpenCl *cl = (OpenCl *)device;
    cl_ulong most = 0;
    cl_int status = clGetDeviceInfo(cl->id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof most, &most, NULL);
    int64_t part = (int64_t)most / MIB * MIB;
    for (int i = 0; i < MOST_PINNED_PARTS && i * part < bytes && status == CL_SUCCESS; i++) {
        size_t size = (size_t)min64(part, bytes - i * part);
        cl->pinned[i] =
            clCreateBuffer(cl->context, CL_MEM_USE_HOST_PTR, size, memory + i * part, &status);
        if (status == CL_SUCCESS)
            cl->mapped[i] =
                clEnqueueMapBuffer(cl->queues[UPLOADS], cl->pinned[i], CL_TRUE,
                                   CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &status);
    }
}

static void transfer(Device *device, Queue queue, const Transfer *t) {
    if (device_failed(device))
        return;
    cl_command_queue commands = ((OpenCl *)device)->queues[queue];
    size_t pitch = (size_t)t->pitch;
    size_t host_pitch = (size_t)t->host_pitch;
    const size_t origin[] = {(size_t)t->offset % pitch, (size_t)t->offset / pitch, 0};
    const size_t start[] = {0, 0, 0};
    const size_t region[] = {(size_t)t->bytes, (size_t)t->rows, 1};
    cl_int status =
        t->to_device
            ? clEnqueueWriteBufferRect(commands, t->buffer, CL_FALSE, origin, start, region, pitch,
                                       0, host_pitch, 0, t->host, 0, NULL, NULL)
            : clEnqueueReadBufferRect(commands, t->buffer, CL_FALSE, origin, start, region, pitch,
                                      0, host_pitch, 0, t->host, 0, NULL, NULL);
    opencl_check(device, status, "copying");
}

static void fill(Device *device, void *buffer, int64_t bytes) {
    const cl_uint ones = ~(cl_uint)0;
    if (!device_failed(device))
        opencl_check(device,
                     clEnqueueFillBuffer(((OpenCl *)device)->queues[COMPUTING], buffer, &ones,
                                         sizeof ones, 0, (size_t)bytes, 0, NULL, NULL),
                     "filling memory");
}

static void launch(Device *device, KernelName name, void *const buffers[3],
                   const Arguments *arguments) {
    if (device_failed(device))
        return;
    OpenCl *cl = (OpenCl *)device;
    cl_kernel kernel = cl->kernels[name];
    cl_int status = clSetKernelArg(kernel, 3, sizeof *arguments, arguments);
    for (cl_uint i = 0; i < 3 && status == CL_SUCCESS; i++)
        status = clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
    size_t items = (size_t)groups_of(arguments) * GROUP_ITEMS;
    if (status == CL_SUCCESS)
        status = clEnqueueNDRangeKernel(cl->queues[COMPUTING], kernel, 1, NULL, &items,
                                        &(size_t){GROUP_ITEMS}, 0, NULL, NULL);
    opencl_check(device, status, "starting a kernel");
}

static void mark(Device *device, Queue queue, int index) {
    OpenCl *cl = (OpenCl *)device;
    if (cl->marks[index])
        clReleaseEvent(cl->marks[index]);
    cl->marks[index] = NULL;
    if (!device_failed(device) &&
        opencl_check(device,
                     clEnqueueMarkerWithWaitList(cl->queues[queue], 0, NULL, &cl->marks[index]),
                     "queueing"))
        opencl_check(device, clFlush(cl->queues[queue]), "queueing");
}

static bool reached(Device *device, int index) {
    cl_int state = CL_COMPLETE;
    if (!device_failed(device))
        opencl_check(device,
                     clGetEventInfo(((OpenCl *)device)->marks[index],
                                    CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL),
                     "waiting");
    if (state < 0)
        opencl_check(device, state, "working");
    return state <= CL_COMPLETE;
}

static void await(Device *device, Queue queue, int index) {
    OpenCl *cl = (OpenCl *)device;
    if (!device_failed(device))
        opencl_check(device,
                     clEnqueueBarrierWithWaitList(cl->queues[queue], 1, &cl->marks[index], NULL),
                     "queueing");
}

static void finish(Device *device) {
    OpenCl *cl = (OpenCl *)device;
    for (int queue = 0; queue < QUEUES && cl->queues[queue]; queue++)
        opencl_check(device, clFinish(cl->queues[queue]), "working");
}

static void close_device(Device *device) {
    OpenCl *cl = (OpenCl *)device;
    for (int i = 0; i < MOST_PINNED_PARTS && cl->mapped[i]; i++)
        clEnqueueUnmapMemObject(cl->queues[UPLOADS], cl->pinned[i], cl->mapped[i], 0, NULL, NULL);
    finish(device);
    vkfft_drop(device);
    for (int i = 0; i < MOST_PINNED_PARTS; i++)
        release(device, cl->pinned[i]);
    for (int i = 0; i < MOST_MARKS; i++)
        if (cl->marks[i])
            clReleaseEvent(cl->marks[i]);
    for (int i = 0; i < KERNEL_COUNT && cl->kernels[i]; i++)
        clReleaseKernel(cl->kernels[i]);
    if (cl->program)
        clReleaseProgram(cl->program);
    for (int queue = 0; queue < QUEUES && cl->queues[queue]; queue++)
        clReleaseCommandQueue(cl->queues[queue]);
    if (cl->context)
        clReleaseContext(cl->context);
    free(cl);
}

Device *opencl_open(const DeviceRequest *request) {
    static const DeviceTable table = {.build = opencl_build,
                                      .allocate = allocate,
                                      .release = release,
                                      .size_of = size_of,
                                      .pin = pin,
                                      .transfer = transfer,
                                      .fill_with_nan = fill,
                                      .launch = launch,
                                      .run_fft = vkfft_run,
                                      .plan_fft = vkfft_plan,
                                      .drop_ffts = vkfft_drop,
                                      .mark = mark,
                                      .reached = reached,
                                      .await = await,
                                      .finish = finish,
                                      .close = close_device};
    OpenCl *cl = calloc(1, sizeof *cl);
    if (!cl)
        return NULL;
    cl->device.table = &table;
    opencl_connect(cl, request);
    return &cl->device;
}
