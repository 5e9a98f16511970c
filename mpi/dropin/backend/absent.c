/* What the library has, and a back end goes without. It calls no FFTW, so it leaves no trace in the
 * program's wisdom and needs no planner's lock, and it loads no library for devices. The linker
 * takes these in place of the core's own. */
#include "device/layers.h"
#include "engine/fft.h"
#include "engine/wisdom.h"

#include <stddef.h>

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

Fft *fftw_engine_double(FftShape shape) {
    return NULL;
}

Fft *fftw_engine_single(FftShape shape) {
    return NULL;
}

bool has_fftw_engine(void) {
    return false;
}

const char *fftw_library_version(void) {
    return "none";
}

char *wisdom_export(void) {
    return NULL;
}

void wisdom_import(const char *text) {
}

bool wisdom_load(const char *path) {
    return true;
}

void wisdom_save(const char *path, Error *error) {
}

Device *opencl_open(const DeviceRequest *request) {
    return NULL;
}

Device *cuda_open(const DeviceRequest *request) {
    return NULL;
}
// NOLINTEND(misc-unused-parameters)
