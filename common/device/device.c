#include "device/layers.h"

#include "base/scramble.h"
#include "base/words.h"

#include <stdio.h>

enum { MOST_DEVICES = 4096 };

bool device_is_built(DeviceKind kind, Error *error) {
#ifndef HAVE_OPENCL
    if (kind == OPENCL)
        return fail(error, FTB_RUNTIME_ERROR, "this build has no OpenCL with VkFFT; see make info");
#endif
#ifndef HAVE_CUDA
    if (kind == CUDA)
        return fail(error, FTB_RUNTIME_ERROR, "this build has no CUDA with cuFFT; see make info");
#endif
    (void)kind, (void)error;
    return true;
}

/* Returns how many the list has, or 0 if it is no list. */
static int read_index(const char *list, int position, int *index) {
    for (int count = 0;; list++) {
        int64_t value = 0;
        list += strspn(list, " ");
        if (!read_digits(&list, &value) || value >= MOST_DEVICES)
            return 0;
        if (count++ == position)
            *index = (int)value;
        list += strspn(list, " ");
        if (*list != ',')
            return *list ? 0 : count;
    }
}

bool check_device_indices(const char *indices, const char *shown, Error *error) {
    return !indices || read_index(indices, 0, &(int){0}) ||
           fail(error, FTB_BAD_OPTION, "%s takes a number, or a list as in 0,0,1,1, not '%s'",
                shown, indices);
}

static int index_for(const DeviceRequest *request, int devices) {
    int index = request->node_rank % devices;
    int count = request->indices ? read_index(request->indices, 0, &index) : 0;
    if (count)
        read_index(request->indices, request->node_rank % count, &index);
    return index;
}

int choose_device(Device *device, const DeviceRequest *request) {
    int index = index_for(request, device->count);
    if (index < device->count)
        return index;
    fail(&device->error, FTB_RUNTIME_ERROR,
         "there is no device %d; this node has %d, counted from 0", index, device->count);
    return -1;
}

uint64_t identity_of(const void *uuid) {
    uint64_t halves[2];
    memcpy(halves, uuid, UUID_BYTES);
    return scramble(scramble(halves[0]) ^ halves[1]);
}

Device *device_open(const DeviceRequest *request, Error *error) {
    if (!device_is_built(request->kind, error))
        return NULL;
    Device *(*const openers[CUDA + 1])(const DeviceRequest *) = {
        [NO_DEVICE] = NULL,
#ifdef HAVE_OPENCL
        [OPENCL] = opencl_open,
#endif
#ifdef HAVE_CUDA
        [CUDA] = cuda_open,
#endif
    };
    Device *device = openers[request->kind] ? openers[request->kind](request) : NULL;
    if (!device) {
        fail_for_tables(error);
    } else if (device_failed(device)) {
        fail(error, device->error.status, "%s", device->error.message);
        device->table->close(device);
        return NULL;
    }
    return device;
}

char *kernel_source(Device *device, const char *macros, const char *input) {
    static const char arguments[] =
#include "device_arguments.inc"
        ;
    static const char kernels[] =
#include "device_kernels.inc"
        ;
    char *source = NULL;
    if (asprintf(&source,
                 "%s\ntypedef %s Real;\n%s\nFUNCTION Real ftb_input(int64_t i, int64_t y, int64_t "
                 "z) {\n%s\n}\n%s",
                 macros, device->real_bytes == sizeof(double) ? "double" : "float", arguments,
                 input ? input : "return 0;", kernels) >= 0)
        return source;
    fail_for_tables(&device->error);
    return NULL;
}

const char *kernel_name(KernelName kernel) {
    static const char *const names[KERNEL_COUNT] = {"pack", "decay", "input", "sample", "zero"};
    return names[kernel];
}
