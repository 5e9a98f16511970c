/* Keeps the next chunk queued, and fills the destinations of the one that is finished. */
#include "engine/device/state.h"

#include <sched.h>
#include <time.h>

static int slot_set_of(const DeviceEngine *engine, const Pass *pass) {
    return !pass->outlet && engine->settings.needs.passes_at_once > 1;
}

static int slot_count(const DeviceEngine *engine) {
    return engine->settings.layout.whole ? 1 : engine->settings.layout.slots;
}

static Slot *slot_for(DeviceEngine *engine, const Pass *pass, int64_t plane) {
    int64_t index = plane / engine->engine.units_at_once[pass->step_index];
    return &engine->slots[slot_set_of(engine, pass)][index % slot_count(engine)];
}

/* Until so many chunks are queued, counted from the one that was submitted. */
static void read_ahead(DeviceEngine *engine, int chunks) {
    const Pass *pass = engine->pass;
    int64_t together = engine->engine.units_at_once[pass->step_index];
    int64_t end =
        min64(engine->planes.start + chunks * together, engine->steps[pass->step_index].units);
    int64_t *next = &engine->queued[slot_set_of(engine, pass)];
    for (; *next < end; *next += together)
        queue_chunk(engine, pass, (Range){*next, min64(together, end - *next)},
                    slot_for(engine, pass, *next));
}

void submit_to_device(Engine *base, const Pass *pass, Range planes) {
    DeviceEngine *engine = (DeviceEngine *)base;
    engine->pass = pass;
    engine->planes = planes;
    engine->plane = planes.start;
    engine->slot = slot_for(engine, pass, engine->plane);
    if (engine->plane == 0)
        engine->queued[slot_set_of(engine, pass)] = 0;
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

static void download(DeviceEngine *engine, const Destination *destination) {
    const Pass *pass = engine->pass;
    engine->awaited += destination->awaited;
    if (destination->to_self && keeps_own_share(engine, pass))
        return;
    /* Only this rank's segment is pinned, and CUDA refuses a copy that spans both kinds of memory.
     */
    if (destination->segment != engine->segment)
        flush_copies(engine);
    engine->segment = destination->segment;
    const Patch *patch = &destination->patch;
    int64_t pitch = row_bytes_of(engine, pass->step_index);
    int64_t row = (engine->plane - engine->planes.start) * engine->steps[pass->step_index].rows +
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
static void download_rows(DeviceEngine *engine) {
    Outlet *outlet = engine->pass->outlet;
    Range planes = engine->planes;
    DestinationState state = DESTINATION_READY;
    do {
        Destination destination;
        while ((state = outlet->next(outlet, engine->plane, &destination)) == DESTINATION_READY)
            download(engine, &destination);
        engine->plane += state == DESTINATION_NONE;
    } while (state == DESTINATION_NONE && !engine->awaited && !outlet->awaits_units &&
             range_contains(planes, engine->plane));
    flush_copies(engine);
    if (engine->in_flight)
        engine->device->table->mark(engine->device, DOWNLOADS, engine->slot->marks + DOWNLOADED);
}

static EngineState advance(DeviceEngine *engine) {
    const Pass *pass = engine->pass;
    Outlet *outlet = pass->outlet;
    if (engine->slot->uploads && !has_reached(engine, UPLOADED))
        return ENGINE_COPYING;
    if (!has_reached(engine, COMPUTED))
        return ENGINE_COMPUTING;
    if (!outlet)
        return has_reached(engine, DOWNLOADED) ? ENGINE_DONE : ENGINE_COPYING;
    for (;; download_rows(engine)) {
        if (engine->in_flight && !has_reached(engine, DOWNLOADED))
            return ENGINE_COPYING;
        outlet->finish(outlet, engine->awaited);
        outlet->units_done(outlet, engine->plane);
        engine->awaited = 0;
        engine->in_flight = false;
        if (engine->plane == engine->planes.start + engine->planes.count)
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
