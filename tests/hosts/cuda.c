/* A program with CUDA arrays of its own. */
#include "device_arrays.h"

#include <cuda_runtime_api.h>

static void start_device(void) {
    REQUIRE(cudaSetDevice(0) == cudaSuccess);
}

static void choose_device(ftb_options *options) {
    ftb_options_set(options, "device", "cuda");
}

static void *device_copy_of(const void *values, size_t bytes) {
    void *array = NULL;
    REQUIRE(cudaMalloc(&array, bytes) == cudaSuccess);
    REQUIRE(cudaMemcpy(array, values, bytes, cudaMemcpyHostToDevice) == cudaSuccess);
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    return array;
}

static void read_back(void *values, void *array, size_t bytes) {
    REQUIRE(cudaMemcpy(values, array, bytes, cudaMemcpyDeviceToHost) == cudaSuccess);
}

static void release(void *array) {
    REQUIRE(cudaFree(array) == cudaSuccess);
}

static void *unusable_array(void) {
    static double on_host[1 << 14];
    return on_host;
}
