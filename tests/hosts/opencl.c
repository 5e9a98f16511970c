/* A program with an OpenCL context of its own. */
#define CL_TARGET_OPENCL_VERSION 120
#include "device_arrays.h"

#include <CL/cl.h>

static cl_context context;
static cl_command_queue queue;

static void start_device(void) {
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    REQUIRE(queue != NULL);
}

static void choose_device(ftb_options *options) {
    ftb_plan *plan = NULL;
    ftb_options_set(options, "device", "opencl");
    REFUSED(ftb_plan_mpi(&plan, MPI_COMM_WORLD, sizes, options), FTB_BAD_OPTION, "context");
    ftb_options_set_context(options, context);
}

static void *device_copy_of(const void *values, size_t bytes) {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, (void *)values, NULL);
}

static void read_back(void *values, void *array, size_t bytes) {
    REQUIRE(clEnqueueReadBuffer(queue, array, CL_TRUE, 0, bytes, values, 0, NULL, NULL) ==
            CL_SUCCESS);
}

static void release(void *array) {
    clReleaseMemObject(array);
}

static void *unusable_array(void) {
    return clCreateBuffer(context, CL_MEM_READ_WRITE, 64, NULL, NULL);
}
