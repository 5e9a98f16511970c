/* Finds an OpenCL device, and builds the kernels for it. */
#include "device/opencl/state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 256 };

bool opencl_check(Device *device, cl_int status, const char *doing) {
    bool full = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_INVALID_BUFFER_SIZE ||
                status == CL_OUT_OF_HOST_MEMORY;
    return status == CL_SUCCESS ||
           fail(&device->error, full ? FTB_NO_MEMORY : FTB_RUNTIME_ERROR,
                "OpenCL error %d while %s on %s%s", status, doing, device->name,
                full ? ": out of memory; set a lower `device_memory`" : "");
}

static int list_devices(cl_device_type type, cl_device_id *ids) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    cl_uint count = 0;
    if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return 0;
    for (cl_uint i = 0; i < platform_count && i < MOST_PLATFORMS && count < MOST_DEVICES; i++) {
        cl_uint found = 0;
        if (clGetDeviceIDs(platforms[i], type, MOST_DEVICES - count, ids + count, &found) ==
            CL_SUCCESS)
            count = count + found < MOST_DEVICES ? count + found : MOST_DEVICES;
    }
    return (int)count;
}

/* CPUs count only where there is nothing else. */
static int find_devices(cl_context context, cl_device_id *ids) {
    size_t bytes = 0;
    if (context)
        return clGetContextInfo(context, CL_CONTEXT_DEVICES, MOST_DEVICES * sizeof(cl_device_id),
                                ids, &bytes) == CL_SUCCESS
                   ? (int)(bytes / sizeof(cl_device_id))
                   : 0;
    int count = list_devices(CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR, ids);
    return count ? count : list_devices(CL_DEVICE_TYPE_ALL, ids);
}

static void describe(OpenCl *cl) {
    char name[1024] = "";
    cl_device_type type = 0;
    cl_ulong bytes = 0;
    clGetDeviceInfo(cl->id, CL_DEVICE_NAME, sizeof name, name, NULL);
    clGetDeviceInfo(cl->id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceInfo(cl->id, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    snprintf(cl->device.name, sizeof cl->device.name, "%.95s", name);
    cl->device.is_cpu = type & CL_DEVICE_TYPE_CPU;
    cl->device.free_bytes = (int64_t)bytes; /* OpenCL cannot tell what others use */
}

/* Without the extension cl_khr_device_uuid, ranks that choose the same index count as sharing. */
static uint64_t identify(cl_device_id id, int index) {
    enum { DEVICE_UUID = 0x106A }; /* older headers lack it */
    unsigned char uuid[UUID_BYTES] = {0};
    const unsigned char none[UUID_BYTES] = {0};
    bool known = clGetDeviceInfo(id, DEVICE_UUID, sizeof uuid, uuid, NULL) == CL_SUCCESS &&
                 memcmp(uuid, none, sizeof uuid) != 0;
    return known ? identity_of(uuid) : (uint64_t)index;
}

void opencl_connect(OpenCl *cl, const DeviceRequest *request) {
    Device *device = &cl->device;
    cl_device_id ids[MOST_DEVICES];
    device->count = find_devices(request->context, ids);
    if (!device->count) {
        fail(&device->error, FTB_RUNTIME_ERROR,
             "there is no OpenCL device; install its driver, and check with clinfo");
        return;
    }
    int index = choose_device(device, request);
    if (index < 0)
        return;
    cl->id = ids[index];
    describe(cl);
    device->identity = identify(cl->id, index);
    cl_int status = request->context ? clRetainContext(request->context) : CL_SUCCESS;
    cl->context = request->context ? request->context
                                   : clCreateContext(NULL, 1, &cl->id, NULL, NULL, &status);
    for (int queue = 0; queue < QUEUES && status == CL_SUCCESS; queue++)
        cl->queues[queue] = clCreateCommandQueue(cl->context, cl->id, 0, &status);
    opencl_check(device, status, "starting");
}

static void fail_with_log(OpenCl *cl) {
    size_t bytes = 0;
    clGetProgramBuildInfo(cl->program, cl->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log)
        clGetProgramBuildInfo(cl->program, cl->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    fail(&cl->device.error, FTB_RUNTIME_ERROR, "the kernels do not compile for %s: %s",
         cl->device.name, log ? log : "");
    free(log);
}

void opencl_build(Device *device, int real_bytes, const char *input) {
    static const char macros[] = "#ifdef cl_khr_fp64\n"
                                 "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                                 "#endif\n"
                                 "#define int64_t long\n"
                                 "#define uint64_t ulong\n"
                                 "#define KERNEL __kernel void\n"
                                 "#define FUNCTION\n"
                                 "#define GLOBAL __global\n"
                                 "#define GROUP_INDEX (unsigned)get_group_id(0)\n"
                                 "#define ITEM_INDEX (unsigned)get_local_id(0)\n";
    OpenCl *cl = (OpenCl *)device;
    cl_device_fp_config doubles = 0;
    clGetDeviceInfo(cl->id, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, NULL);
    if (real_bytes == sizeof(double) && !doubles)
        fail(&device->error, FTB_RUNTIME_ERROR,
             "%s has no double precision; use `precision` single", device->name);
    device->real_bytes = real_bytes;
    char *source = device_failed(device) ? NULL : kernel_source(device, macros, input);
    if (!source)
        return;
    cl_int status = CL_SUCCESS;
    cl->program =
        clCreateProgramWithSource(cl->context, 1, (const char *[]){source}, NULL, &status);
    free(source);
    if (status == CL_SUCCESS &&
        clBuildProgram(cl->program, 1, &cl->id, "-w", NULL, NULL) != CL_SUCCESS)
        fail_with_log(cl);
    for (int i = 0; i < KERNEL_COUNT && status == CL_SUCCESS; i++)
        cl->kernels[i] = clCreateKernel(cl->program, kernel_name((KernelName)i), &status);
    opencl_check(device, status, "building the kernels");
}
