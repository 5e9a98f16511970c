/* Reading the arrays that stay on the device. */
#include "engine/device/state.h"

static void copy_run(Device *device, bool to_device, void *buffer, Range part, int64_t pitch,
                     char *host) {
    device->table->transfer(device, COMPUTING,
                            &(Transfer){.to_device = to_device,
                                        .buffer = buffer,
                                        .offset = part.start,
                                        .pitch = pitch,
                                        .host = host,
                                        .host_pitch = part.count,
                                        .bytes = part.count,
                                        .rows = 1});
}

int64_t mirror_place(const Engine *base, int step, int64_t plane, int64_t row) {
    Pitches view = pitches_of((const DeviceEngine *)base, step);
    return plane * view.plane_pitch + row * view.row_pitch;
}

void mirror_read(Engine *base, int mirror, int step, int64_t plane, int64_t row, Range part,
                 char *values) {
    DeviceEngine *engine = (DeviceEngine *)base;
    int64_t pitch = row_bytes_of(engine, step);
    part.start += mirror_place(base, step, plane % base->units_at_once[step], row) *
                  engine->device->real_bytes;
    if (part.count)
        copy_run(engine->device, false, piece_of(engine, mirror, step, plane), part, pitch, values);
    engine->device->table->finish(engine->device);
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
        copy_run(device, true, engine->sample_places, (Range){0, bytes}, bytes,
                 (char *)(places + first));
        for (int64_t plane = 0; plane < engine->steps[step].units; plane += together) {
            arguments.from.offset = plane * plane_reals;
            device->table->launch(device, SAMPLE,
                                  (void *[]){engine->sample_values,
                                             piece_of(engine, mirror, step, plane),
                                             engine->sample_places},
                                  &arguments);
        }
        bytes = arguments.width * device->real_bytes;
        copy_run(device, false, engine->sample_values, (Range){0, bytes}, bytes,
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
