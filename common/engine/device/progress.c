/* Keeps the next chunk queued, and fills the parcels of the one that is finished. */
#include "engine/device/state.h"

#include <sched.h>
#include <time.h>

static Slot *slot_for(DeviceEngine *engine, const Chunk *chunk, int64_t plane) {
    int pass = !chunk->outlet && engine->settings.needs.passes_at_once > 1;
    return &engine->slots[pass][plane / engine->engine.chunk_planes[chunk->stage] % SLOTS];
}

void submit_to_device(Engine *base, const Chunk *chunk) {
    DeviceEngine *engine = (DeviceEngine *)base;
    engine->chunk = chunk;
    engine->plane = chunk->planes.start;
    engine->slot = slot_for(engine, chunk, engine->plane);
    if (engine->plane == 0)
        queue_chunk(engine, chunk, chunk->planes, engine->slot);
    int64_t next = chunk->planes.start + chunk->planes.count;
    int64_t count =
        min64(base->chunk_planes[chunk->stage], engine->stages[chunk->stage].planes - next);
    if (count > 0)
        queue_chunk(engine, chunk, (Share){next, count}, slot_for(engine, chunk, next));
}

static bool has_reached(const DeviceEngine *engine, Milestone milestone) {
    if (engine->device->table->reached(engine->device, engine->slot->marks + (int)milestone))
        return true;
    if (engine->device->is_cpu) /* it needs this one */
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    else
        sched_yield();
    return false;
}

static void download(DeviceEngine *engine, const Parcel *parcel) {
    const Chunk *chunk = engine->chunk;
    engine->awaited += parcel->awaited;
    if (parcel->own && is_mirrored(engine, chunk->own.mirror))
        return;
    /* Only this rank's segment is pinned, and CUDA refuses a copy that spans both kinds of memory.
     */
    if (parcel->segment != engine->segment)
        flush_copies(engine);
    engine->segment = parcel->segment;
    int element_bytes = engine->settings.needs.element_bytes;
    int64_t pitch = row_bytes_of(engine, chunk->stage);
    int64_t row = (engine->plane - chunk->planes.start) * engine->stages[chunk->stage].rows +
                  parcel->rows.start;
    copy_later(engine, (Transfer){.buffer = engine->slot->buffer,
                                  .offset = row * pitch + parcel->columns.start * element_bytes,
                                  .pitch = pitch,
                                  .host = parcel->address,
                                  .host_pitch = parcel->pitch,
                                  .bytes = parcel->columns.count * element_bytes,
                                  .rows = parcel->rows.count});
    engine->in_flight = true;
}

/* To the end of the plane, or for as long as the outlet has room. */
static void download_parcels(DeviceEngine *engine) {
    Outlet *outlet = engine->chunk->outlet;
    Parcel parcel;
    ParcelState state = PARCEL_READY;
    while ((state = outlet->next(outlet, engine->plane, &parcel)) == PARCEL_READY)
        download(engine, &parcel);
    engine->plane += state == PARCEL_NONE;
    flush_copies(engine);
    if (engine->in_flight)
        engine->device->table->mark(engine->device, DOWNLOADS, engine->slot->marks + DOWNLOADED);
}

EngineState test_device(Engine *base) {
    DeviceEngine *engine = (DeviceEngine *)base;
    const Chunk *chunk = engine->chunk;
    Outlet *outlet = chunk->outlet;
    if (engine->slot->uploads && !has_reached(engine, UPLOADED))
        return ENGINE_COPYING;
    if (!has_reached(engine, COMPUTED))
        return ENGINE_COMPUTING;
    if (!outlet)
        return has_reached(engine, DOWNLOADED) ? ENGINE_DONE : ENGINE_COPYING;
    for (;; download_parcels(engine)) {
        if (engine->in_flight && !has_reached(engine, DOWNLOADED))
            return ENGINE_COPYING;
        outlet->finish(outlet, engine->awaited);
        outlet->planes_done(outlet, engine->plane);
        engine->awaited = 0;
        engine->in_flight = false;
        if (engine->plane == chunk->planes.start + chunk->planes.count)
            return ENGINE_DONE;
    }
}
