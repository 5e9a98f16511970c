/* The inside of the device engine. Its units are always planes, and a chunk is those that it takes
 * at once. */
#ifndef FTBENCH_STATE_H
#define FTBENCH_STATE_H

#include "base/integers.h"
#include "engine/device/device_engine.h"

typedef enum { UPLOADED, COMPUTED, DOWNLOADED, MARKS_PER_SLOT } Milestone;

typedef struct {
    void *own_buffer;
    void *buffer; /* that holds its chunk: the own one, or a piece of a mirror */
    int marks;    /* the first of its own */
    bool uploads; /* this chunk has some */
    char *staged; /* on the host, for rows that come from a source */
} Slot;

typedef struct {
    Engine engine;
    DeviceSettings settings;
    Device *device;
    Step steps[MOST_PLAN_STEPS];
    int step_count;
    Slot slots[MOST_PASSES_AT_ONCE][MOST_SLOTS];
    int64_t queued[MOST_PASSES_AT_ONCE]; /* planes */
    void **pieces;                       /* of the mirrors, one after another */
    void *factors, *sample_places, *sample_values;
    char *host_factors;
    Patch *patches;
    /* The chunk that was last submitted. */
    const Pass *pass;
    Range planes;
    Slot *slot;
    int64_t plane;  /* whose destinations are being filled */
    bool in_flight; /* some are crossing the bus, */
    int awaited;    /* of which the outlet awaits these */
    /* Runs of rows are joined into one strided copy, for as long as they fit together. */
    Transfer pending;
    const char *segment; /* of the last destination */
    int64_t traffic[2];
    Allocations allocations;
} DeviceEngine;

static inline int64_t row_bytes_of(const DeviceEngine *engine, int step) {
    return engine->steps[step].columns * complex_bytes(engine->settings.needs.precision);
}

/* A whole array keeps the order of the pass that transforms its rows. For the other pass, the
 * planes then lie side by side within each row. */
static inline bool has_planes_side_by_side(const DeviceEngine *engine, int step) {
    return engine->settings.layout.whole && !engine->steps[step].row_line.length;
}

/* Of a chunk's buffer. */
static inline Pitches pitches_of(const DeviceEngine *engine, int step) {
    const Step *sizes = &engine->steps[step];
    int64_t row = 2 * sizes->columns;
    if (has_planes_side_by_side(engine, step))
        return (Pitches){.plane_pitch = row, .row_pitch = sizes->units * row};
    return (Pitches){.plane_pitch = sizes->rows * row, .row_pitch = row};
}

/* The plan's first arrays have mirrors, with the same numbers. */
static inline bool is_mirrored(const DeviceEngine *engine, int array) {
    return engine->settings.layout.resident && array != NO_ARRAY &&
           array < engine->settings.needs.mirrors;
}

/* Whether what a rank sends to itself stays on the device. */
static inline bool keeps_own_share(const DeviceEngine *engine, const Pass *pass) {
    return engine->steps[pass->step_index].rows_to_self.count && is_mirrored(engine, pass->landing);
}

static inline void *piece_of(const DeviceEngine *engine, int mirror, int step, int64_t plane) {
    return engine->pieces[mirror * engine->settings.layout.chunks +
                          plane / engine->engine.units_at_once[step]];
}

static inline bool transforms(const Step *step, bool along_rows) {
    return step->units && step->rows && step->columns &&
           (along_rows ? step->row_line.length > 1 : step->column_line.length > 1);
}

static inline bool is_two_dimensional(const Step *step) {
    return !step->row_line.halved && transforms(step, false) && transforms(step, true);
}

/* FFT number 2 * step is along its columns, or in two dimensions. The next is along its rows. */
static inline bool has_fft(const Step *step, bool along_rows) {
    return transforms(step, along_rows) && !(along_rows && is_two_dimensional(step));
}

/* Queues all that a chunk needs, up to its destinations. */
void queue_chunk(DeviceEngine *engine, const Pass *pass, Range planes, Slot *slot);

/* A buffer's first bytes, in the queue of the kernels. */
void copy_start(Device *device, bool to_device, void *buffer, int64_t bytes, char *host);

void copy_later(DeviceEngine *engine, Transfer transfer);
void flush_copies(DeviceEngine *engine);

/* Between a buffer and planes on the host, but for the rows `skipped`. */
void copy_planes(DeviceEngine *engine, const View *host, int step, Range planes, Range skipped,
                 void *buffer, bool to_device);

void submit_to_device(Engine *engine, const Pass *pass, Range planes);
EngineState test_device(Engine *engine);

#endif
