/* Builds the kernels at run time, so that Make needs no nvcc. */
#include "device/cuda/state.h"

#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

static void fail_with_log(Device *device, nvrtcProgram program, nvrtcResult result) {
    size_t bytes = 0;
    char *log =
        nvrtcGetProgramLogSize(program, &bytes) == NVRTC_SUCCESS ? calloc(bytes + 1, 1) : NULL;
    if (log)
        nvrtcGetProgramLog(program, log);
    fail(&device->error, FTB_RUNTIME_ERROR, "the kernels do not compile for %s: %s %s",
         device->name, nvrtcGetErrorString(result), log ? log : "");
    free(log);
}

char *cuda_compile(Device *device, int architecture, const char *input) {
    static const char macros[] = "#define int64_t long long\n"
                                 "#define uint64_t unsigned long long\n"
                                 "#define KERNEL extern \"C\" __global__ void\n"
                                 "#define FUNCTION __device__\n"
                                 "#define GLOBAL\n"
                                 "#define GROUP_INDEX blockIdx.x\n"
                                 "#define ITEM_INDEX threadIdx.x\n";
    char *source = kernel_source(device, macros, input);
    if (!source)
        return NULL;
    char flag[48];
    snprintf(flag, sizeof flag, "--gpu-architecture=sm_%d", architecture);
    nvrtcProgram program = NULL;
    size_t bytes = 0;
    nvrtcResult result = nvrtcCreateProgram(&program, source, "kernels.cl", 0, NULL, NULL);
    if (result == NVRTC_SUCCESS)
        result = nvrtcCompileProgram(program, 1, (const char *[]){flag});
    if (result == NVRTC_SUCCESS)
        result = nvrtcGetCUBINSize(program, &bytes);
    char *code = result == NVRTC_SUCCESS ? malloc(bytes) : NULL;
    if (result == NVRTC_SUCCESS)
        result = code ? nvrtcGetCUBIN(program, code) : NVRTC_ERROR_OUT_OF_MEMORY;
    if (result != NVRTC_SUCCESS) {
        fail_with_log(device, program, result);
        free(code);
        code = NULL;
    }
    nvrtcDestroyProgram(&program);
    free(source);
    return code;
}

void cuda_build(Device *device, int real_bytes, const char *input) {
    device->real_bytes = real_bytes;
    Cuda *cuda = cuda_enter(device);
    char *code = cuda ? cuda_compile(device, cuda->architecture, input) : NULL;
    if (!code)
        return;
    cudaError_t status = cudaLibraryLoadData(&cuda->program, code, NULL, NULL, 0, NULL, NULL, 0);
    for (int i = 0; i < KERNEL_COUNT && status == cudaSuccess; i++)
        status = cudaLibraryGetKernel(&cuda->kernels[i], cuda->program, kernel_name((KernelName)i));
    cuda_check(device, status, "loading the kernels");
    free(code);
}
