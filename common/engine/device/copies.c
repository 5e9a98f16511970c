/* Strided copies over the bus, which do all the reordering. */
#include "engine/device/state.h"

#include <limits.h>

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

/* Returns the bytes of a row that they are. */
static Share list_part(const DeviceEngine *engine, const Planes *host, int stage, int64_t plane,
                       int part) {
    if (host->list_part)
        return host->list_part(host->state, plane, part, engine->rows);
    host->list_rows(host->state, plane, engine->rows);
    return (Share){0, host->row_bytes ? host->row_bytes : row_bytes_of(engine, stage)};
}

void copy_planes(DeviceEngine *engine, const Planes *host, int stage, Share planes, Share skipped,
                 void *buffer, bool to_device) {
    int64_t rows = engine->stages[stage].rows;
    if (skipped.count == rows)
        return;
    View view = view_of(engine, stage);
    int64_t pitch = view.row_pitch * engine->device->real_bytes;
    int64_t plane_pitch = view.plane_pitch * engine->device->real_bytes;
    for (int part = 0; part < (host->list_part ? host->parts : 1); part++)
        for (int64_t i = 0; i < planes.count; i++) {
            Share bytes = list_part(engine, host, stage, planes.start + i, part);
            for (int64_t row = 0; row < rows; row++)
                if (!share_holds(skipped, row))
                    copy_later(engine,
                               (Transfer){.to_device = to_device,
                                          .buffer = buffer,
                                          .offset = i * plane_pitch + row * pitch + bytes.start,
                                          .pitch = pitch,
                                          .host = engine->rows[row],
                                          .host_pitch = bytes.count,
                                          .bytes = bytes.count,
                                          .rows = 1});
        }
    flush_copies(engine);
}
