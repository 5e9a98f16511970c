/* Reading the arrays that stay on the device. */
#include "engine/device/state.h"

int64_t mirror_place(const Engine *base, int step, int64_t plane, int64_t row) {
    Pitches view = pitches_of((const DeviceEngine *)base, step);
    return plane * view.plane_pitch + row * view.row_pitch;
}

void mirror_read(Engine *base, int mirror, int step, int64_t plane, Range rows, Range part,
                 char *values) {
    DeviceEngine *engine = (DeviceEngine *)base;
    Device *device = engine->device;
    int64_t first = mirror_place(base, step, plane % base->units_at_once[step], rows.start);
    device->table->transfer(
        device, COMPUTING,
        &(Transfer){.buffer = piece_of(engine, mirror, step, plane),
                    .offset = first * device->real_bytes + part.start,
                    .pitch = pitches_of(engine, step).row_pitch * device->real_bytes,
                    .host = values,
                    .host_pitch = part.count,
                    .bytes = part.count,
                    .rows = rows.count});
    device->table->finish(device);
}

void mirror_sample(Engine *base, int mirror, int step, int64_t count, const int64_t *places,
                   char *values) {
    DeviceEngine *engine = (DeviceEngine *)base;
    Device *device = engine->device;
    int64_t plane_reals = 2 * engine->steps[step].rows * engine->steps[step].columns;
    int64_t together = base->units_at_once[step];
    for (int64_t first = 0; first < count; first += SAMPLED_REALS) {
        Arguments arguments = {.planes = 1,
                               .rows = 1,
                               .width = min64(SAMPLED_REALS, count - first),
                               .from.plane_pitch = together * plane_reals};
        int64_t bytes = arguments.width * (int64_t)sizeof *places;
        copy_start(device, true, engine->sample_places, bytes, (char *)(places + first));
        for (int64_t plane = 0; plane < engine->steps[step].units; plane += together) {
            arguments.from.offset = plane * plane_reals;
            device->table->launch(device, SAMPLE,
                                  (void *[]){engine->sample_values,
                                             piece_of(engine, mirror, step, plane),
                                             engine->sample_places},
                                  &arguments);
        }
        bytes = arguments.width * device->real_bytes;
        copy_start(device, false, engine->sample_values, bytes,
                   values + first * device->real_bytes);
    }
    device->table->finish(device);
}

void mirrors_fill_with_nan(Engine *base) {
    DeviceEngine *engine = (DeviceEngine *)base;
    const DeviceSettings *settings = &engine->settings;
    for (int64_t i = 0; i < settings->needs.mirrors * settings->layout.chunks; i++)
        engine->device->table->fill_with_nan(engine->device, engine->pieces[i],
                                             settings->layout.chunk_bytes);
    engine->device->table->finish(engine->device);
}
