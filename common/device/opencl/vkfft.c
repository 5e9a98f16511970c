/* OpenCL's FFTs. */
#include "device/opencl/state.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

/* VkFFT prints when it fails, and sets the whole process's locale while it writes its kernels. A
 * library must do neither, so the locale is set for this thread alone. */
#define printf(...) ((void)0)
#define setlocale(category, name) NULL
#define VKFFT_BACKEND 3
#include <vkFFT.h>

typedef struct PlannedFft {
    VkFFTApplication application;
    uint64_t bytes; /* VkFFT keeps the addresses of these two */
    cl_mem buffer;
    bool inverse;
} PlannedFft;

static void check(Device *device, VkFFTResult result, const char *doing) {
    if (result != VKFFT_SUCCESS)
        fail(&device->error, FTB_RUNTIME_ERROR, "VkFFT error %d while %s on %s", (int)result, doing,
             device->name);
}

static int64_t bytes_taken(const VkFFTApplication *application) {
    const VkFFTConfiguration *chosen = &application->configuration;
    uint64_t bytes = chosen->allocateTempBuffer ? chosen->tempBufferSize[0] : 0;
    const VkFFTPlan *plan =
        chosen->makeInversePlanOnly ? application->localFFTPlan_inverse : application->localFFTPlan;
    for (int axis = 0; axis < 2; axis++) {
        bytes += 3 * application->bufferBluesteinSize[axis];
        for (uint64_t upload = 0; upload < plan->numAxisUploads[axis]; upload++)
            bytes += plan->axes[axis][upload].bufferLUTSize;
    }
    return (int64_t)bytes;
}

int64_t vkfft_plan(Device *device, int index, DeviceFft shape) {
    OpenCl *cl = (OpenCl *)device;
    PlannedFft *fft = device_failed(device) ? NULL : calloc(1, sizeof *fft);
    locale_t plain = fft ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : (locale_t)0;
    if (!plain) {
        free(fft);
        return fail_for_tables(&device->error);
    }
    fft->inverse = shape.inverse;
    fft->bytes = (uint64_t)(shape.planes * shape.rows * shape.columns * 2 * device->real_bytes);
    VkFFTConfiguration wanted = {
        .FFTdim = shape.along_columns ? 2 : 1,
        .size = {(uint64_t)(shape.real_length ? shape.real_length : shape.columns),
                 (uint64_t)(shape.along_columns ? shape.rows : 1), 1},
        .omitDimension = {!shape.along_rows},
        .numberBatches = (uint64_t)(shape.planes * (shape.along_columns ? 1 : shape.rows)),
        .performR2C = shape.real_length != 0,
        .disableMergeSequencesR2C = 1, /* a chunk's unused rows hold NaN */
        .doublePrecision = device->real_bytes == sizeof(double),
        .useLUT = 1, /* devices' own sines are too coarse */
        .makeForwardPlanOnly = !shape.inverse,
        .makeInversePlanOnly = shape.inverse,
        .bufferSize = &fft->bytes,
        .device = &cl->id,
        .context = &cl->context,
    };
    locale_t callers = uselocale(plain);
    check(device, initializeVkFFT(&fft->application, wanted), "planning");
    uselocale(callers);
    freelocale(plain);
    if (device_failed(device)) {
        free(fft);
        return 0;
    }
    cl->ffts[index] = fft;
    return bytes_taken(&fft->application);
}

void vkfft_run(Device *device, int index, void *buffer) {
    if (device_failed(device))
        return;
    OpenCl *cl = (OpenCl *)device;
    PlannedFft *fft = cl->ffts[index];
    fft->buffer = buffer;
    VkFFTLaunchParams launch = {.commandQueue = &cl->queues[COMPUTING], .buffer = &fft->buffer};
    check(device, VkFFTAppend(&fft->application, fft->inverse ? 1 : -1, &launch), "transforming");
}

void vkfft_drop(Device *device) {
    OpenCl *cl = (OpenCl *)device;
    for (int i = 0; i < MOST_DEVICE_FFTS; i++) {
        if (cl->ffts[i])
            deleteVkFFT(&cl->ffts[i]->application);
        free(cl->ffts[i]);
        cl->ffts[i] = NULL;
    }
}
