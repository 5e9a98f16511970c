/* The inside of the device engine. */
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
    Stage stages[MOST_STAGES];
    int stage_count;
    Slot slots[MOST_PASSES_AT_ONCE][MOST_SLOTS];
    int64_t queued[MOST_PASSES_AT_ONCE]; /* planes */
    void **pieces;                       /* of the mirrors, one after another */
    void *factors, *sample_places, *sample_values;
    char *host_factors;
    Patch *patches;
    /* The chunk that was last submitted. */
    const Chunk *chunk;
    Slot *slot;
    int64_t plane;  /* whose parcels are being filled */
    bool in_flight; /* some are crossing the bus, */
    int awaited;    /* of which the outlet awaits these */
    /* Runs of rows are joined into one strided copy, for as long as they fit together. */
    Transfer pending;
    const char *segment; /* of the last parcel */
    int64_t traffic[2];
    Allocations allocations;
} DeviceEngine;

static inline int64_t row_bytes_of(const DeviceEngine *engine, int stage) {
    return engine->stages[stage].columns * engine->settings.needs.element_bytes;
}

/* A whole array keeps the order of the pass that transforms its rows. For the other pass, the
 * planes then lie side by side within each row. */
static inline bool has_planes_side_by_side(const DeviceEngine *engine, int stage) {
    return engine->settings.layout.whole && !engine->stages[stage].row_line.length;
}

/* Of a chunk's buffer. */
static inline Pitches pitches_of(const DeviceEngine *engine, int stage) {
    const Stage *sizes = &engine->stages[stage];
    int64_t row = 2 * sizes->columns;
    if (has_planes_side_by_side(engine, stage))
        return (Pitches){.plane_pitch = row, .row_pitch = sizes->planes * row};
    return (Pitches){.plane_pitch = sizes->rows * row, .row_pitch = row};
}

/* The plan's first arrays have mirrors, with the same numbers. */
static inline bool is_mirrored(const DeviceEngine *engine, int array) {
    return engine->settings.layout.resident && array != NO_ARRAY &&
           array < engine->settings.needs.mirrors;
}

/* Whether what a rank sends to itself stays on the device. */
static inline bool keeps_own_share(const DeviceEngine *engine, const Chunk *chunk) {
    return engine->stages[chunk->stage].rows_to_self.count && is_mirrored(engine, chunk->landing);
}

static inline void *piece_of(const DeviceEngine *engine, int mirror, int stage, int64_t plane) {
    return engine->pieces[mirror * engine->settings.layout.chunks +
                          plane / engine->engine.chunk_planes[stage]];
}

static inline bool transforms(const Stage *stage, bool along_rows) {
    return stage->planes && stage->rows && stage->columns &&
           (along_rows ? stage->row_line.length > 1 : stage->column_line.length > 1);
}

static inline bool is_two_dimensional(const Stage *stage) {
    return !stage->row_line.real && transforms(stage, false) && transforms(stage, true);
}

/* FFT number 2 * stage is along its columns, or in two dimensions. The next is along its rows. */
static inline bool has_fft(const Stage *stage, bool along_rows) {
    return transforms(stage, along_rows) && !(along_rows && is_two_dimensional(stage));
}

/* Queues all that a chunk needs, up to its parcels. */
void queue_chunk(DeviceEngine *engine, const Chunk *chunk, Range planes, Slot *slot);

void copy_later(DeviceEngine *engine, Transfer transfer);
void flush_copies(DeviceEngine *engine);

/* Between a buffer and planes on the host, but for the rows `skipped`. */
void copy_planes(DeviceEngine *engine, const View *host, int stage, Range planes, Range skipped,
                 void *buffer, bool to_device);

void submit_to_device(Engine *engine, const Chunk *chunk);
EngineState test_device(Engine *engine);

#endif
