/* Allocates the device engine's buffers, and plans its FFTs. */
#include "engine/device/state.h"

#include "base/words.h"

#include <stdlib.h>

_Static_assert(MOST_MARKS >= MOST_PASSES_AT_ONCE * SLOTS * MARKS_PER_SLOT, "marks for each slot");
_Static_assert(MOST_DEVICE_FFTS >= 2 * MOST_STAGES, "two FFTs for each stage");

static int64_t piece_count(const DeviceSettings *settings) {
    return settings->layout.resident ? settings->needs.mirrors * settings->layout.chunks : 0;
}

static void destroy(Engine *base) {
    DeviceEngine *engine = (DeviceEngine *)base;
    Device *device = engine->device;
    device->table->finish(device);
    device->table->drop_ffts(device);
    for (int i = 0; i < MOST_PASSES_AT_ONCE * SLOTS; i++) {
        device->table->release(device, engine->slots[i / SLOTS][i % SLOTS].own_buffer);
        free(engine->slots[i / SLOTS][i % SLOTS].staged);
    }
    for (int64_t i = 0; engine->pieces && i < piece_count(&engine->settings); i++)
        device->table->release(device, engine->pieces[i]);
    device->table->release(device, engine->factors);
    device->table->release(device, engine->sample_places);
    device->table->release(device, engine->sample_values);
    holdings_free(&engine->holdings);
    free(engine);
}

/* Filling it makes a lazy driver allocate now. */
static void *take(Device *device, int64_t bytes, int64_t *used) {
    void *buffer = device->table->allocate(device, bytes);
    device->table->fill_with_nan(device, buffer, bytes);
    *used += bytes;
    return buffer;
}

/* Returns their bytes. */
static int64_t allocate_buffers(DeviceEngine *engine, int64_t factors) {
    Device *device = engine->device;
    int64_t bytes = engine->settings.layout.chunk_bytes;
    int64_t used = 0;
    for (int i = 0; i < engine->settings.needs.passes_at_once * SLOTS; i++)
        engine->slots[i / SLOTS][i % SLOTS] =
            (Slot){.own_buffer = take(device, bytes, &used), .marks = i * MARKS_PER_SLOT};
    for (int64_t i = 0; i < piece_count(&engine->settings); i++)
        engine->pieces[i] = take(device, bytes, &used);
    engine->factors = take(device, factors * device->real_bytes, &used);
    engine->sample_places = take(device, SAMPLED_REALS * sizeof(int64_t), &used);
    engine->sample_values = take(device, (int64_t)SAMPLED_REALS * device->real_bytes, &used);
    return used;
}

static DeviceFft fft_of(const Stage *stage, int64_t planes, bool along_rows) {
    DeviceFft fft = {.planes = planes, .inverse = stage->inverse};
    /* A lone column is contiguous, like a row, and VkFFT cannot plan it as a column. */
    bool lone_column = !along_rows && stage->columns == 1;
    fft.rows = lone_column ? 1 : stage->rows;
    fft.columns = lone_column ? stage->rows : stage->columns;
    fft.along_rows = along_rows || lone_column;
    fft.real_length = along_rows && stage->real ? stage->row_length : 0;
    return fft;
}

/* Each is run once, since drivers finish compiling only then. Returns the FFT library's bytes. */
static int64_t plan_ffts(DeviceEngine *engine, int count) {
    Device *device = engine->device;
    int64_t used = 0;
    for (int fft = 0; fft < 2 * count; fft++) {
        const Stage *stage = &engine->stages[fft / 2];
        bool along_rows = fft % 2;
        if (!has_fft(stage, along_rows))
            continue;
        int64_t planes = engine->engine.chunk_planes[fft / 2];
        used += device->table->plan_fft(device, fft, fft_of(stage, planes, along_rows));
        device->table->run_fft(device, fft, engine->slots[0][0].own_buffer);
    }
    device->table->finish(device);
    return used;
}

Engine *device_engine_create(DeviceSettings settings, const Stage *stages, int count) {
    Device *device = settings.device;
    DeviceEngine *engine = try_allocate(1, sizeof *engine);
    if (!engine) {
        fail_for_tables(&device->error);
        return NULL;
    }
    engine->engine = (Engine){.submit = submit_to_device, .test = test_device, .destroy = destroy};
    engine->settings = settings;
    engine->device = device;
    int64_t rows = 0;
    for (int i = 0; i < count; i++) {
        engine->stages[i] = stages[i];
        engine->engine.chunk_planes[i] =
            max64(1, ceil_div(stages[i].planes, settings.layout.chunks));
        rows = max64(rows, stages[i].rows);
    }
    int64_t factors = factor_count(stages, count);
    engine->rows = hold(&engine->holdings, rows, sizeof *engine->rows);
    engine->host_factors = hold(&engine->holdings, factors, device->real_bytes);
    engine->pieces = hold(&engine->holdings, piece_count(&settings), sizeof *engine->pieces);
    int64_t used = engine->holdings.failed ? fail_for_tables(&device->error)
                                           : allocate_buffers(engine, factors);
    used += plan_ffts(engine, count);
    if (used > settings.needs.budget)
        fail(&device->error, FTB_NO_MEMORY,
             "with the FFT library's work space, the device needs %s, and may use %s; change "
             "`device_memory`",
             size_text(used).text, size_text(settings.needs.budget).text);
    if (!device_failed(device))
        return &engine->engine;
    destroy(&engine->engine);
    return NULL;
}

void device_engine_traffic(const Engine *engine, int64_t bytes[2]) {
    memcpy(bytes, ((const DeviceEngine *)engine)->traffic, 2 * sizeof *bytes);
}
