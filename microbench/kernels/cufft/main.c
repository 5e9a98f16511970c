/* The yardstick for FT on one GPU: cuFFT's own 3D transforms, each after a copy on the device,
 * which stands for the decay. */
#include "base/integers.h"
#include "machine/clock.h"
#include "nas/problem.h"
#include "runtime/allocate.h"
#include "runtime/command_line.h"
#include "runtime/statistics.h"
#include "runtime/status.h"

#include <cuda_runtime_api.h>
#include <cufft.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
#define OPTION OPTION_FIELD
#include "options.def"
#undef OPTION
} Request;

static const Option declared[] = {
#define OPTION(...) OPTION_ROW(Request, __VA_ARGS__)
#include "options.def"
#undef OPTION
};

static void require_cuda(cudaError_t status) {
    Error error = {0};
    if (status != cudaSuccess &&
        !fail(&error, FTB_RUNTIME_ERROR, "CUDA failed: %s", cudaGetErrorString(status)))
        exit_alone(&error);
}

static void require_cufft(cufftResult result) {
    Error error = {0};
    if (result != CUFFT_SUCCESS && !fail(&error, FTB_RUNTIME_ERROR, "cuFFT error %d", (int)result))
        exit_alone(&error);
}

/* The benchmark's own numbers, since zeros can be faster. */
static void upload_input(Grid grid, Complex *array) {
    int64_t count = grid.n[X] * grid.n[Y];
    Complex *plane = allocate(count, sizeof *plane);
    for (int64_t z = 0; z < grid.n[Z]; z++) {
        generate_input(z * count, count, plane);
        require_cuda(cudaMemcpy(array + z * count, plane, (size_t)count * sizeof *plane,
                                cudaMemcpyHostToDevice));
    }
    free(plane);
}

static double time_transforms(cufftHandle plan, int64_t count, void *input, void *work,
                              size_t bytes) {
    require_cuda(cudaDeviceSynchronize());
    double start = clock_seconds();
    for (int64_t i = 0; i < count; i++) {
        require_cuda(cudaMemcpyAsync(work, input, bytes, cudaMemcpyDeviceToDevice, NULL));
        require_cufft(cufftExecZ2Z(plan, work, work, i ? CUFFT_INVERSE : CUFFT_FORWARD));
    }
    require_cuda(cudaDeviceSynchronize());
    return clock_seconds() - start;
}

static void measure(const NasClass *problem, int64_t repeats) {
    Grid grid = problem->grid;
    size_t bytes = (size_t)grid_elements(grid) * sizeof(Complex);
    void *input = NULL;
    void *work = NULL;
    require_cuda(cudaMalloc(&input, bytes));
    require_cuda(cudaMalloc(&work, bytes));
    upload_input(grid, input);
    cufftHandle plan = 0;
    long long lengths[] = {grid.n[Z], grid.n[Y], grid.n[X]};
    require_cufft(cufftCreate(&plan));
    require_cufft(cufftMakePlanMany64(plan, AXES, lengths, NULL, 1, 0, NULL, 1, 0, CUFFT_Z2Z, 1,
                                      &(size_t){0}));
    int64_t count = problem->iterations + 1;
    double *seconds = allocate(repeats, sizeof *seconds);
    time_transforms(plan, 2, input, work, bytes);
    for (int64_t i = 0; i < repeats; i++)
        seconds[i] = time_transforms(plan, count, input, work, bytes);
    printf("Class %s: %lld transforms and copies take %.4g s, the median of %lld repetitions\n",
           problem->name, (long long)count, median(seconds, repeats), (long long)repeats);
    free(seconds);
}

int main(int argc, char **argv) {
    Request request;
    CommandLine line = {
        .own = {.options = declared, .count = COUNT_OF(declared), .values = &request}};
    Error error = {0};
    if (!command_line_parse(&line, argc, argv, &error))
        exit_alone(&error);
    if (request.help) {
        printf("Times cuFFT's own 3D transforms of a class, each after a copy of the array on the "
               "GPU.\n");
        command_line_print_help(&line);
        return STATUS_OK;
    }
    measure(&nas_classes[request.class], request.repeat);
    return STATUS_OK;
}
