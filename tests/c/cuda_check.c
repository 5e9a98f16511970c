/* Compiles the kernels, with FT's input, for real GPUs, and looks for each in the machine code. */
#include "check.h"

#include "device/cuda/state.h"
#include "nas/problem.h"

#include <elf.h>
#include <string.h>

int main(void) {
    for (int i = 0; i < 4; i++) {
        Device device = {.real_bytes = i % 2 ? sizeof(double) : sizeof(float)};
        char *code =
            cuda_compile(&device, i < 2 ? 80 : 90, input_kernel((Grid){{2048, 1024, 1024}}).text);
        fputs(device.error.message, stderr);
        CHECK(code && ((Elf64_Ehdr *)code)->e_machine == EM_CUDA);
        for (int kernel = 0; kernel < KERNEL_COUNT; kernel++) {
            char section[32];
            snprintf(section, sizeof section, ".text.%s", kernel_name((KernelName)kernel));
            CHECK(memmem(code, ((Elf64_Ehdr *)code)->e_shoff, section, strlen(section) + 1));
        }
        free(code);
    }
    Device device = {.real_bytes = sizeof(double)};
    CHECK(!cuda_compile(&device, 90, "return unknown;") && strstr(device.error.message, "unknown"));
    return 0;
}
