/* Allocates the device engine's buffers, and plans its FFTs. */
#include "engine/device/state.h"

#include "base/words.h"

#include <stdlib.h>

_Static_assert(MOST_MARKS >= MOST_PASSES_AT_ONCE * MOST_SLOTS * MARKS_PER_SLOT,
               "marks for each slot");
_Static_assert(MOST_DEVICE_FFTS >= 2 * MOST_PLAN_STEPS, "two FFTs for each step");

static int64_t piece_count(const DeviceSettings *settings) {
    return settings->layout.resident ? settings->needs.mirrors * settings->layout.chunks : 0;
}

static void destroy(Engine *base) {
    DeviceEngine *engine = (DeviceEngine *)base;
    Device *device = engine->device;
    device->table->finish(device);
    device->table->drop_ffts(device);
    for (int i = 0; i < MOST_PASSES_AT_ONCE * MOST_SLOTS; i++) {
        const Slot *slot = &engine->slots[i / MOST_SLOTS][i % MOST_SLOTS];
        device->table->release(device, slot->own_buffer);
        free(slot->staged);
    }
    for (int64_t i = 0; engine->pieces && i < piece_count(&engine->settings); i++)
        device->table->release(device, engine->pieces[i]);
    device->table->release(device, engine->factors);
    device->table->release(device, engine->sample_places);
    device->table->release(device, engine->sample_values);
    allocations_free(&engine->allocations);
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
    for (int i = 0; i < engine->settings.needs.passes_at_once * MOST_SLOTS; i++) {
        Slot *slot = &engine->slots[i / MOST_SLOTS][i % MOST_SLOTS];
        slot->marks = i * MARKS_PER_SLOT;
        if (i % MOST_SLOTS < engine->settings.layout.slots)
            slot->own_buffer = take(device, bytes, &used);
    }
    for (int64_t i = 0; i < piece_count(&engine->settings); i++)
        engine->pieces[i] = take(device, bytes, &used);
    engine->factors = take(device, factors * device->real_bytes, &used);
    engine->sample_places = take(device, SAMPLED_REALS * sizeof(int64_t), &used);
    engine->sample_values = take(device, (int64_t)SAMPLED_REALS * device->real_bytes, &used);
    return used;
}

static DeviceFft fft_of(const DeviceEngine *engine, int index, bool along_rows) {
    const Step *step = &engine->steps[index];
    DeviceFft fft = {.planes = engine->engine.units_at_once[index],
                     .rows = step->rows,
                     .columns = step->columns,
                     .real_length = along_rows && step->row_line.halved ? step->row_line.length : 0,
                     .along_rows = along_rows || is_two_dimensional(step),
                     .along_columns = !along_rows,
                     .inverse = step->direction == INVERSE};
    if (has_planes_side_by_side(engine, index)) {
        fft.columns *= fft.planes;
        fft.planes = 1;
    }
    /* A lone column is contiguous, like a row, and VkFFT cannot plan it as a column. */
    if (fft.along_columns && fft.columns == 1)
        return (DeviceFft){.planes = fft.planes,
                           .rows = 1,
                           .columns = fft.rows,
                           .along_rows = true,
                           .inverse = fft.inverse};
    return fft;
}

/* Each is run once, since drivers finish compiling only then. Returns the FFT library's bytes. */
static int64_t plan_ffts(DeviceEngine *engine, int count) {
    Device *device = engine->device;
    int64_t used = 0;
    for (int fft = 0; fft < 2 * count; fft++) {
        bool along_rows = fft % 2;
        if (device_failed(device) || !has_fft(&engine->steps[fft / 2], along_rows))
            continue;
        used += device->table->plan_fft(device, fft, fft_of(engine, fft / 2, along_rows));
        device->table->run_fft(device, fft,
                               engine->settings.layout.whole ? engine->pieces[0]
                                                             : engine->slots[0][0].own_buffer);
    }
    device->table->finish(device);
    return used;
}

Engine *device_engine_create(DeviceSettings settings, const Step *steps, int count) {
    Device *device = settings.device;
    DeviceEngine *engine = try_allocate(1, sizeof *engine);
    if (!engine) {
        fail_for_tables(&device->error);
        return NULL;
    }
    engine->engine = (Engine){.submit = submit_to_device, .test = test_device, .destroy = destroy};
    engine->settings = settings;
    engine->device = device;
    engine->step_count = count;
    int64_t patches = 0;
    for (int i = 0; i < count; i++) {
        engine->steps[i] = steps[i];
        engine->engine.units_at_once[i] =
            max64(1, ceil_div(steps[i].units, settings.layout.chunks));
        patches = max64(patches, steps[i].most_patches);
    }
    int64_t factors = factor_count(steps, count);
    engine->patches = allocate_in(&engine->allocations, patches, sizeof *engine->patches);
    engine->host_factors = allocate_in(&engine->allocations, factors, device->real_bytes);
    engine->pieces =
        allocate_in(&engine->allocations, piece_count(&settings), sizeof *engine->pieces);
    int64_t used = engine->allocations.failed ? fail_for_tables(&device->error)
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
