/* Strided copies over the bus, which do all the reordering. */
#include "engine/device/state.h"

#include <limits.h>

void copy_start(Device *device, bool to_device, void *buffer, int64_t bytes, char *host) {
    device->table->transfer(device, COMPUTING,
                            &(Transfer){.to_device = to_device,
                                        .buffer = buffer,
                                        .pitch = bytes,
                                        .host = host,
                                        .host_pitch = bytes,
                                        .bytes = bytes,
                                        .rows = 1});
}

void flush_copies(DeviceEngine *engine) {
    const Transfer *pending = &engine->pending;
    if (pending->rows) {
        engine->device->table->transfer(engine->device, pending->to_device ? UPLOADS : DOWNLOADS,
                                        pending);
        engine->traffic[!pending->to_device] += pending->bytes * pending->rows;
    }
    engine->pending.rows = 0;
}

/* The host's pitch with `next` added to `run`, or 0 if it does not continue it. */
static int64_t joined_pitch(const Transfer *run, const Transfer *next) {
    if (!run->rows || next->buffer != run->buffer || next->bytes != run->bytes ||
        next->offset != run->offset + run->rows * run->pitch)
        return 0;
    int64_t distance = (int64_t)((uintptr_t)next->host - (uintptr_t)run->host);
    int64_t pitch = run->rows > 1 ? run->host_pitch : distance;
    bool regular = distance == run->rows * pitch && (next->rows == 1 || next->host_pitch == pitch);
    return regular && pitch >= run->bytes && pitch < INT_MAX ? pitch : 0;
}

void copy_later(DeviceEngine *engine, Transfer transfer) {
    if (!transfer.bytes)
        return;
    int64_t pitch = joined_pitch(&engine->pending, &transfer);
    if (pitch) {
        engine->pending.host_pitch = pitch;
        engine->pending.rows += transfer.rows;
    } else {
        flush_copies(engine);
        engine->pending = transfer;
    }
}

void copy_planes(DeviceEngine *engine, const View *host, int step, Range planes, Range skipped,
                 void *buffer, bool to_device) {
    int64_t rows = engine->steps[step].rows;
    if (skipped.count == rows)
        return;
    Pitches view = pitches_of(engine, step);
    int64_t pitch = view.row_pitch * engine->device->real_bytes;
    int64_t plane_pitch = view.plane_pitch * engine->device->real_bytes;
    /* Patch by patch, since the same patch of the next plane often continues the copy. */
    int64_t patches = host->whole_rows ? 1 : host->list_patches(host->state, 0, engine->patches);
    for (int64_t turn = 0; turn < patches; turn++)
        for (int64_t i = 0; i < planes.count; i++) {
            int64_t count = host->list_patches(host->state, planes.start + i, engine->patches);
            const Patch *end = engine->patches + (host->whole_rows ? count : turn + 1);
            for (const Patch *patch = engine->patches + turn; patch < end; patch++)
                if (!range_contains(skipped, patch->rows.start))
                    copy_later(engine,
                               (Transfer){.to_device = to_device,
                                          .buffer = buffer,
                                          .offset = i * plane_pitch + patch->rows.start * pitch +
                                                    patch->bytes.start,
                                          .pitch = pitch,
                                          .host = patch->address,
                                          .host_pitch = patch->pitch,
                                          .bytes = patch->bytes.count,
                                          .rows = patch->rows.count});
        }
    flush_copies(engine);
}
