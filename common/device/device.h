/* A thin layer over OpenCL or CUDA: memory, copies, kernels and 1D FFTs, in three queues.
 *
 * Calls return before their work is done. The first failure is kept in `error`. From then on calls
 * do nothing and every mark counts as reached, so that a rank can keep in step with its peers. */
#ifndef FTBENCH_DEVICE_H
#define FTBENCH_DEVICE_H

#include "base/error.h"
#include "base/memory.h"

#include <stdint.h>

#include "device/arguments.h"

typedef enum { NO_DEVICE, OPENCL, CUDA } DeviceKind;
typedef enum { UPLOADS, COMPUTING, DOWNLOADS, QUEUES } Queue;
typedef enum { PACK, DECAY, INPUT, SAMPLE, ZERO, KERNEL_COUNT } KernelName;

enum { MOST_MARKS = 18, MOST_DEVICE_FFTS = 20 };

/* `rows` runs of `bytes`. */
typedef struct {
    bool to_device;
    void *buffer;
    int64_t offset, pitch;
    char *host;
    int64_t host_pitch;
    int64_t bytes, rows;
} Transfer;

/* In place, on planes x rows x columns complex numbers with no padding. */
typedef struct {
    int64_t planes, rows, columns;
    int64_t real_length;            /* of real rows, else 0 */
    bool along_rows, along_columns; /* both only if it is complex */
    bool inverse;
} DeviceFft;

typedef struct Device Device;

typedef struct {
    /* `input` is the body of ftb_input, or NULL. */
    void (*build)(Device *device, int real_bytes, const char *input);
    void *(*allocate)(Device *device, int64_t bytes);
    void (*release)(Device *device, void *buffer);
    /* Of a caller's buffer: 0 if it is not this device's, and INT64_MAX if it cannot be told. */
    int64_t (*size_of)(Device *device, void *buffer);
    /* Until the device is closed, and for one range only. Where it fails, copies are just slower.
     */
    void (*pin)(Device *device, char *memory, int64_t bytes);
    void (*transfer)(Device *device, Queue queue, const Transfer *transfer);
    /* These three are queued for COMPUTING. */
    void (*fill_with_nan)(Device *device, void *buffer, int64_t bytes);
    void (*launch)(Device *device, KernelName kernel, void *const buffers[3],
                   const Arguments *arguments);
    void (*run_fft)(Device *device, int fft, void *buffer);
    /* Plans FFT number `fft`. Returns the bytes that the FFT library has taken for it. */
    int64_t (*plan_fft)(Device *device, int fft, DeviceFft shape);
    void (*drop_ffts)(Device *device);
    /* A mark is reached when the queue has done all that came before it. */
    void (*mark)(Device *device, Queue queue, int mark);
    bool (*reached)(Device *device, int mark);
    /* What is queued later waits for the mark. */
    void (*await)(Device *device, Queue queue, int mark);
    /* Waits for all queues. */
    void (*finish)(Device *device);
    void (*close)(Device *device);
} DeviceTable;

struct Device {
    const DeviceTable *table;
    char name[96];
    bool is_cpu;
    int count;          /* that this process can see */
    uint64_t identity;  /* the same for all processes of a node that use it */
    int64_t free_bytes; /* when it was opened */
    int real_bytes;
    Error error;
};

typedef struct {
    DeviceKind kind;
    const char *indices; /* with commas, taken in turn by a node's ranks; or NULL */
    int node_rank;
    void *context; /* a caller's cl_context, or NULL */
    bool current;  /* without indices, CUDA stays with the caller's device */
} DeviceRequest;

/* Whether this build has it. */
bool device_is_built(DeviceKind kind, Error *error);
bool check_device_indices(const char *indices, const char *shown, Error *error);

/* NULL on failure. */
Device *device_open(const DeviceRequest *request, Error *error);

static inline bool device_failed(const Device *device) {
    return device->error.status != FTB_OK;
}

#endif
