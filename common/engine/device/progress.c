/* Keeps the next chunk queued, and fills the parcels of the one that is finished. */
#include "engine/device/state.h"

#include <sched.h>
#include <time.h>

static int pass_of(const DeviceEngine *engine, const Chunk *chunk) {
    return !chunk->outlet && engine->settings.needs.passes_at_once > 1;
}

static int slot_count(const DeviceEngine *engine) {
    return engine->settings.layout.whole ? 1 : engine->settings.layout.slots;
}

static Slot *slot_for(DeviceEngine *engine, const Chunk *chunk, int64_t plane) {
    int64_t index = plane / engine->engine.chunk_planes[chunk->stage];
    return &engine->slots[pass_of(engine, chunk)][index % slot_count(engine)];
}

/* Until so many chunks are queued, counted from the one that was submitted. */
static void read_ahead(DeviceEngine *engine, int chunks) {
    const Chunk *chunk = engine->chunk;
    int64_t together = engine->engine.chunk_planes[chunk->stage];
    int64_t end =
        min64(chunk->planes.start + chunks * together, engine->stages[chunk->stage].planes);
    int64_t *next = &engine->queued[pass_of(engine, chunk)];
    for (; *next < end; *next += together)
        queue_chunk(engine, chunk, (Range){*next, min64(together, end - *next)},
                    slot_for(engine, chunk, *next));
}

void submit_to_device(Engine *base, const Chunk *chunk) {
    DeviceEngine *engine = (DeviceEngine *)base;
    engine->chunk = chunk;
    engine->plane = chunk->planes.start;
    engine->slot = slot_for(engine, chunk, engine->plane);
    if (engine->plane == 0)
        engine->queued[pass_of(engine, chunk)] = 0;
    read_ahead(engine, 1);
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
    if (parcel->own && keeps_own_share(engine, chunk))
        return;
    /* Only this rank's segment is pinned, and CUDA refuses a copy that spans both kinds of memory.
     */
    if (parcel->segment != engine->segment)
        flush_copies(engine);
    engine->segment = parcel->segment;
    const Patch *patch = &parcel->patch;
    int64_t pitch = row_bytes_of(engine, chunk->stage);
    int64_t row = (engine->plane - chunk->planes.start) * engine->stages[chunk->stage].rows +
                  patch->rows.start;
    copy_later(engine, (Transfer){.buffer = engine->slot->buffer,
                                  .offset = row * pitch + patch->bytes.start,
                                  .pitch = pitch,
                                  .host = patch->address,
                                  .host_pitch = patch->pitch,
                                  .bytes = patch->bytes.count,
                                  .rows = patch->rows.count});
    engine->in_flight = true;
}

/* For as long as the outlet has room, and to the end of the plane if anything waits for that. */
static void download_parcels(DeviceEngine *engine) {
    Outlet *outlet = engine->chunk->outlet;
    Range planes = engine->chunk->planes;
    ParcelState state = PARCEL_READY;
    do {
        Parcel parcel;
        while ((state = outlet->next(outlet, engine->plane, &parcel)) == PARCEL_READY)
            download(engine, &parcel);
        engine->plane += state == PARCEL_NONE;
    } while (state == PARCEL_NONE && !engine->awaited && !outlet->awaits_planes &&
             range_contains(planes, engine->plane));
    flush_copies(engine);
    if (engine->in_flight)
        engine->device->table->mark(engine->device, DOWNLOADS, engine->slot->marks + DOWNLOADED);
}

static EngineState advance(DeviceEngine *engine) {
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

/* Queueing takes the host a while, so this chunk's downloads are started first. */
EngineState test_device(Engine *base) {
    DeviceEngine *engine = (DeviceEngine *)base;
    EngineState state = advance(engine);
    read_ahead(engine, slot_count(engine));
    return state;
}
