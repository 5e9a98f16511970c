/* A program with an OpenCL context of its own, whose arrays never leave the device. For 2 ranks. */
#define CL_TARGET_OPENCL_VERSION 120
#include "wave.h"

#include <CL/cl.h>
#include <ftbench_mpi.h>

static cl_context context;
static cl_command_queue queue;

static void start_opencl(void) {
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    REQUIRE(queue != NULL);
}

/* Against a plan on the CPU. `doubles` are in an element. */
static void check_array(cl_mem array, const double *right, ftb_box box, int64_t doubles) {
    size_t bytes = (size_t)(box.elements * doubles) * sizeof(double);
    double *got = malloc(bytes);
    REQUIRE(clEnqueueReadBuffer(queue, array, CL_TRUE, 0, bytes, got, 0, NULL, NULL) == CL_SUCCESS);
    for (int64_t row = 0; row < box.count[1] * box.count[2]; row++)
        for (int64_t x = 0; x < box.count[0] * doubles; x++) {
            int64_t i = (row % box.count[1] * box.stride[1] + row / box.count[1] * box.stride[2]) *
                            doubles +
                        x;
            REQUIRE((got[i] - right[i]) * (got[i] - right[i]) < 1e-16);
        }
    free(got);
}

static void check_case(const char *type, const char *procs, int rank) {
    ftb_options *options = ftb_options_create(FTB_VERSION);
    ftb_plan *on_host = NULL;
    ftb_plan *plan = NULL;
    ftb_options_set(options, "type", type);
    ftb_options_set(options, "procs", procs);
    REQUIRE(ftb_plan_mpi(&on_host, MPI_COMM_WORLD, sizes, options) == FTB_OK);
    ftb_options_set(options, "device", "opencl");
    ftb_options_set(options, "arrays", "device");
    REFUSED(ftb_plan_mpi(&plan, MPI_COMM_WORLD, sizes, options), FTB_BAD_OPTION, "context");
    ftb_options_set_context(options, context);
    REQUIRE(ftb_plan_mpi(&plan, MPI_COMM_WORLD, sizes, options) == FTB_OK);
    size_t count = 2 * (size_t)ftb_spectrum_box(plan).elements;
    double *u = ftb_allocate(plan);
    for (size_t i = 0; i < count; i++)
        u[i] = (double)((i * i + (size_t)rank) % 17);
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof *u, u, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, count * sizeof *u, NULL, NULL);
    cl_mem small = clCreateBuffer(context, CL_MEM_READ_WRITE, 64, NULL, NULL);
    REQUIRE(ftb_forward(plan, in, rank ? small : out) == FTB_BAD_ARGUMENT);
    REQUIRE(ftb_forward(plan, in, out) == FTB_OK && ftb_forward(on_host, u, u) == FTB_OK);
    check_array(out, u, ftb_spectrum_box(plan), 2);
    ftb_factor factor = {.scale = 0.25};
    REQUIRE(ftb_backward_scaled(plan, out, out, &factor) == FTB_OK);
    REQUIRE(ftb_backward_scaled(on_host, u, u, &factor) == FTB_OK);
    check_array(out, u, ftb_field_box(plan), type[0] == 'r' ? 1 : 2);
    const ftb_info *info = ftb_plan_info(plan);
    int64_t sent = ftb_traffic_on_bus(plan).from_device;
    MPI_Allreduce(MPI_IN_PLACE, &sent, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    REQUIRE(sent == info->bus_bytes[0][1] + info->bus_bytes[1][1]);
    clReleaseMemObject(in);
    clReleaseMemObject(out);
    clReleaseMemObject(small);
    ftb_free(u);
    ftb_destroy(plan);
    ftb_destroy(on_host);
    ftb_options_destroy(options);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    start_opencl();
    check_case("complex", "1x2", rank);
    check_case("real", "2x1", rank);
    MPI_Finalize();
    (void)too_large, (void)check_wave, (void)bytes_needed;
    return rank == 0 ? puts("done") < 0 : 0;
}
