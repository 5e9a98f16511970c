/* The engine that computes on a device. It reads ahead, by a chunk less than it has slots:
 *
 *     uploads    1 | 2     | 3     |
 *     computing    | 1     | 2     | 3
 *     downloads            | 1     | 2     | 3      straight into the destinations, which then
 * leave
 *
 * If it is resident, the plan's own arrays, and what a rank sends to itself, stay on the device. */
#ifndef FTBENCH_DEVICE_ENGINE_H
#define FTBENCH_DEVICE_ENGINE_H

#include "device/device.h"
#include "engine/device/layout.h"

typedef struct {
    Device *device; /* with its kernels built. It must outlast the engine */
    DeviceNeeds needs;
    DeviceLayout layout;
    bool computes_input; /* the input kernel takes the place of a source */
} DeviceSettings;

/* NULL on failure, which is then the device's error. */
Engine *device_engine_create(DeviceSettings settings, const Step *steps, int count);

/* The arrays' bytes so far, to the device and from it. */
void device_engine_traffic(const Engine *engine, int64_t bytes[2]);

/* The rest are for a resident engine. A mirror holds what `step` has left in it. */

/* Bytes `part` of each of the rows. */
void mirror_read(Engine *engine, int mirror, int step, int64_t plane, Range rows, Range part,
                 char *values);

/* Of a row's first Real, among all of the mirror's. */
int64_t mirror_place(const Engine *engine, int step, int64_t plane, int64_t row);

/* `count` Reals, each by its place. */
void mirror_sample(Engine *engine, int mirror, int step, int64_t count, const int64_t *places,
                   char *values);

void mirrors_fill_with_nan(Engine *engine);

#endif
