/* Preloaded in front of the real OpenCL. It counts the device's memory and the bytes that are
 * copied, and prints them at the end. Like CUDA, it refuses a copy that is partly in pinned memory.
 * With FAULT, it hides double precision, or fails the 20th download. With UUID, the device has that
 * one, and 100 KiB. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static size_t allocated, uploaded, downloaded, downloads;
static uintptr_t pinned_start, pinned_end;

static int has_fault(const char *name) {
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret) {
    allocated += flags & CL_MEM_USE_HOST_PTR ? 0 : size;
    if (flags & CL_MEM_USE_HOST_PTR) {
        pinned_start = (uintptr_t)host_ptr;
        pinned_end = pinned_start + size;
    }
    return REAL(clCreateBuffer)(context, flags, size, host_ptr, errcode_ret);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    cl_int status = REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                          param_value_size_ret);
    if (param_name == CL_DEVICE_DOUBLE_FP_CONFIG && param_value && has_fault("single"))
        memset(param_value, 0, param_value_size);
    const char *uuid = getenv("UUID");
    if (uuid && param_value && param_name == CL_DEVICE_GLOBAL_MEM_SIZE)
        *(cl_ulong *)param_value = 102400;
    if (uuid && param_value && param_name == CL_DEVICE_UUID_KHR) {
        strncpy(param_value, uuid, param_value_size);
        return CL_SUCCESS;
    }
    return status;
}

static int straddles(const void *host, const size_t *region, size_t pitch) {
    uintptr_t start = (uintptr_t)host;
    uintptr_t end = start + (region[1] - 1) * pitch + region[0];
    return start < pinned_end && end > pinned_start && (start < pinned_start || end > pinned_end);
}

#define RECTANGLE(qualifier)                                                                       \
    cl_command_queue command_queue, cl_mem buffer, cl_bool blocking, const size_t *buffer_origin,  \
        const size_t *host_origin, const size_t *region, size_t buffer_row_pitch,                  \
        size_t buffer_slice_pitch, size_t host_row_pitch, size_t host_slice_pitch, qualifier ptr,  \
        cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *event
#define PASSED_ON                                                                                  \
    command_queue, buffer, blocking, buffer_origin, host_origin, region, buffer_row_pitch,         \
        buffer_slice_pitch, host_row_pitch, host_slice_pitch, ptr, num_events_in_wait_list,        \
        event_wait_list, event

cl_int clEnqueueWriteBufferRect(RECTANGLE(const void *)) {
    uploaded += region[0] * region[1] * region[2];
    if (straddles(ptr, region, host_row_pitch))
        return CL_INVALID_VALUE;
    return REAL(clEnqueueWriteBufferRect)(PASSED_ON);
}

cl_int clEnqueueReadBufferRect(RECTANGLE(void *)) {
    downloaded += region[0] * region[1] * region[2];
    if (++downloads == 20 && has_fault("copy"))
        return CL_OUT_OF_RESOURCES;
    if (straddles(ptr, region, host_row_pitch))
        return CL_INVALID_VALUE;
    return REAL(clEnqueueReadBufferRect)(PASSED_ON);
}

__attribute__((destructor)) static void report(void) {
    if (allocated)
        fprintf(stderr, "spied %zu %zu %zu\n", allocated, uploaded, downloaded);
}
