/* CUDA's FFTs. A batch has one distance, so columns alone are done a plane at a time. */
#include "device/cuda/state.h"

static bool check(Device *device, cufftResult result, const char *doing) {
    return result == CUFFT_SUCCESS ||
           fail(&device->error, result == CUFFT_ALLOC_FAILED ? FTB_NO_MEMORY : FTB_RUNTIME_ERROR,
                "cuFFT error %d while %s on %s", (int)result, doing, device->name);
}

static cufftType type_of(const Device *device, DeviceFft shape) {
    if (device->real_bytes == sizeof(double))
        return !shape.real_length ? CUFFT_Z2Z : shape.inverse ? CUFFT_Z2D : CUFFT_D2Z;
    return !shape.real_length ? CUFFT_C2C : shape.inverse ? CUFFT_C2R : CUFFT_R2C;
}

static cufftResult make_plan(const Device *device, const PlannedFft *fft, size_t *work_bytes) {
    DeviceFft shape = fft->shape;
    cufftType type = type_of(device, shape);
    if (shape.along_rows && shape.along_columns)
        return cufftMakePlanMany64(fft->handle, 2, (long long[]){shape.rows, shape.columns}, NULL,
                                   1, 0, NULL, 1, 0, type, shape.planes, work_bytes);
    if (shape.along_columns) {
        long long length = shape.rows;
        return cufftMakePlanMany64(fft->handle, 1, &length, &length, shape.columns, 1, &length,
                                   shape.columns, 1, type, shape.columns, work_bytes);
    }
    long long length = shape.real_length ? shape.real_length : shape.columns;
    long long in = shape.columns * (shape.real_length && !shape.inverse ? 2 : 1);
    long long out = shape.columns * (shape.real_length && shape.inverse ? 2 : 1);
    return cufftMakePlanMany64(fft->handle, 1, &length, &in, 1, in, &out, 1, out, type,
                               shape.planes * shape.rows, work_bytes);
}

int64_t cufft_plan(Device *device, int index, DeviceFft shape) {
    Cuda *cuda = cuda_enter(device);
    if (!cuda)
        return 0;
    PlannedFft *fft = &cuda->ffts[index];
    fft->shape = shape;
    fft->planned = check(device, cufftCreate(&fft->handle), "planning");
    size_t bytes = 0;
    if (!fft->planned || !check(device, cufftSetAutoAllocation(fft->handle, 0), "planning") ||
        !check(device, make_plan(device, fft, &bytes), "planning") ||
        !check(device, cufftSetStream(fft->handle, cuda->queues[COMPUTING]), "planning") ||
        bytes <= cuda->work_bytes)
        return 0;
    size_t more = bytes - cuda->work_bytes;
    device->table->release(device, cuda->work);
    cuda->work = device->table->allocate(device, (int64_t)bytes);
    cuda->work_bytes = bytes;
    return (int64_t)more;
}

static cufftResult execute(const Device *device, const PlannedFft *fft, void *data) {
    int sign = fft->shape.inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
    switch (type_of(device, fft->shape)) {
    case CUFFT_Z2Z:
        return cufftExecZ2Z(fft->handle, data, data, sign);
    case CUFFT_D2Z:
        return cufftExecD2Z(fft->handle, data, data);
    case CUFFT_Z2D:
        return cufftExecZ2D(fft->handle, data, data);
    case CUFFT_C2C:
        return cufftExecC2C(fft->handle, data, data, sign);
    case CUFFT_R2C:
        return cufftExecR2C(fft->handle, data, data);
    default:
        return cufftExecC2R(fft->handle, data, data);
    }
}

void cufft_run(Device *device, int index, void *buffer) {
    Cuda *cuda = cuda_enter(device);
    if (!cuda)
        return;
    const PlannedFft *fft = &cuda->ffts[index];
    int64_t plane_bytes = fft->shape.rows * fft->shape.columns * 2 * device->real_bytes;
    int64_t calls = fft->shape.along_rows ? 1 : fft->shape.planes;
    cufftResult result = cuda->work ? cufftSetWorkArea(fft->handle, cuda->work) : CUFFT_SUCCESS;
    for (int64_t plane = 0; plane < calls && result == CUFFT_SUCCESS; plane++)
        result = execute(device, fft, (char *)buffer + plane * plane_bytes);
    check(device, result, "transforming");
}

void cufft_drop(Device *device) {
    Cuda *cuda = (Cuda *)device;
    for (int i = 0; i < MOST_DEVICE_FFTS; i++) {
        if (cuda->ffts[i].planned)
            cufftDestroy(cuda->ffts[i].handle);
        cuda->ffts[i].planned = false;
    }
    device->table->release(device, cuda->work);
    cuda->work = NULL;
    cuda->work_bytes = 0;
}
