/* A chunk's way through the device: in, decay, FFTs, and out. */
#include "engine/device/state.h"

typedef struct {
    DeviceEngine *engine;
    const Pass *pass;
    const Step *step;
    Range planes;
    Slot *slot;
} Chunk;

static void launch(const Chunk *p, KernelName kernel, void *to, void *from,
                   const Arguments *arguments) {
    Device *device = p->engine->device;
    device->table->launch(device, kernel, (void *[]){to, from, p->engine->factors}, arguments);
}

/* Over the whole chunk, from and to its buffer. */
static Arguments whole_chunk(const Chunk *p) {
    return (Arguments){.planes = p->planes.count,
                       .rows = p->step->rows,
                       .width = 2 * p->step->columns,
                       .to = pitches_of(p->engine, p->pass->step_index),
                       .from = pitches_of(p->engine, p->pass->step_index),
                       .first_plane = p->planes.start,
                       .by_plane = p->step->columns + p->step->rows,
                       .by_row = p->step->columns};
}

static Pitches callers_pitches(const Chunk *p, const View *planes) {
    int64_t pitch = planes->device_pitch / p->engine->device->real_bytes;
    return (Pitches){.offset = p->planes.start * p->step->rows * pitch,
                     .plane_pitch = p->step->rows * pitch,
                     .row_pitch = pitch};
}

static void upload_factors(const Chunk *p) {
    DeviceEngine *engine = p->engine;
    const Factor *factor = &p->pass->factor;
    Axis down = p->step->slicing.down;
    const Range *on = p->step->boxes[SPECTRUM].on;
    int64_t columns = p->step->columns;
    int64_t rows = p->step->rows;
    int64_t count = columns + rows + p->step->units;
    for (int64_t i = 0; i < count; i++) {
        Axis axis = i < columns ? X : i < columns + rows ? down : third_axis(down);
        int64_t first = axis == X ? 0 : axis == down ? columns : columns + rows;
        double value = factor->along[axis][on[axis].start + i - first];
        value *= axis == third_axis(down) ? factor->scale : 1;
        if (engine->device->real_bytes == sizeof(double))
            ((double *)engine->host_factors)[i] = value;
        else
            ((float *)engine->host_factors)[i] = (float)value;
    }
    copy_start(engine->device, true, engine->factors, count * engine->device->real_bytes,
               engine->host_factors);
}

/* The host has no room for a whole array more, so that is staged a plane at a time. */
static void upload_from_source(const Chunk *p) {
    DeviceEngine *engine = p->engine;
    Device *device = engine->device;
    const View *from = &p->pass->from;
    Slot *slot = p->slot;
    bool whole = engine->settings.layout.whole;
    int64_t pitch = row_bytes_of(engine, p->pass->step_index);
    int64_t rows = p->step->rows * (whole ? 1 : p->planes.count);
    if (!slot->staged)
        slot->staged = try_allocate(whole ? rows * pitch : engine->settings.layout.chunk_bytes, 1);
    if (!slot->staged) {
        fail_for_tables(&device->error);
        return;
    }
    for (int64_t first = 0; first < p->planes.count * p->step->rows; first += rows) {
        for (int64_t i = first; i < first + rows; i++)
            from->fill_row(from->state, p->planes.start + i / p->step->rows, i % p->step->rows,
                           slot->staged + (i - first) * pitch);
        copy_later(engine, (Transfer){.to_device = true,
                                      .buffer = slot->buffer,
                                      .offset = first * pitch,
                                      .pitch = pitch,
                                      .host = slot->staged,
                                      .host_pitch = pitch,
                                      .bytes = input_extent(p->step, 0).row_bytes,
                                      .rows = rows});
        flush_copies(engine);
        if (whole)
            device->table->finish(device);
    }
}

static void *buffer_for(const Chunk *p) {
    const Pass *pass = p->pass;
    if (pass->from.location == JUST_LANDED && is_mirrored(p->engine, pass->from.array))
        return piece_of(p->engine, pass->from.array, pass->step_index, p->planes.start);
    if (p->engine->settings.layout.whole)
        return piece_of(p->engine, pass->landing, pass->step_index, 0);
    return p->slot->own_buffer;
}

/* Chooses the chunk's buffer, and starts to fill it if its planes are on the host. */
static void upload(const Chunk *p) {
    DeviceEngine *engine = p->engine;
    const View *from = &p->pass->from;
    Slot *slot = p->slot;
    bool mirrored = is_mirrored(engine, from->array);
    int64_t before = engine->traffic[0];
    slot->buffer = buffer_for(p);
    if (from->location == IN_A_SOURCE && !engine->settings.computes_input)
        upload_from_source(p);
    else if (from->location == JUST_LANDED || from->location == IN_HOST_ARRAY ||
             (from->location == IN_OWN_ARRAY && !mirrored))
        copy_planes(engine, from, p->pass->step_index, p->planes,
                    mirrored ? p->step->rows_from_self : (Range){0}, slot->buffer, true);
    slot->uploads = engine->traffic[0] != before;
    if (slot->uploads) {
        engine->device->table->mark(engine->device, UPLOADS, slot->marks + UPLOADED);
        engine->device->table->await(engine->device, COMPUTING, slot->marks + UPLOADED);
    }
}

/* Brings planes that are on the device into the chunk's buffer, and applies the factor. */
static void gather(const Chunk *p) {
    const View *from = &p->pass->from;
    Arguments arguments = whole_chunk(p);
    void *source = p->slot->buffer;
    if (from->array == NO_ARRAY)
        arguments.width = input_extent(p->step, 0).row_bytes / p->engine->device->real_bytes;
    if (from->location == IN_A_SOURCE && p->engine->settings.computes_input) {
        arguments.first_plane += p->step->boxes[FIELD].on[p->step->slicing.across].start;
        arguments.first_row = p->step->boxes[FIELD].on[p->step->slicing.down].start;
        launch(p, INPUT, source, source, &arguments);
        return;
    }
    if (from->location == IN_DEVICE_ARRAY) {
        source = from->device_array;
        arguments.from = callers_pitches(p, from);
    } else if (from->location == IN_OWN_ARRAY && is_mirrored(p->engine, from->array)) {
        source = piece_of(p->engine, from->array, p->pass->step_index, p->planes.start);
        /* The other direction's last step has left it there. */
        arguments.from = pitches_of(p->engine, p->engine->step_count - 1 - p->pass->step_index);
    }
    if (p->pass->has_factor && p->planes.start == 0)
        upload_factors(p);
    if (p->pass->has_factor || source != p->slot->buffer)
        launch(p, p->pass->has_factor ? DECAY : PACK, p->slot->buffer, source, &arguments);
}

static void zero_imaginary_parts(const Chunk *p, int64_t column) {
    Arguments arguments = whole_chunk(p);
    arguments.width = 1;
    arguments.to.offset = 2 * column + 1;
    launch(p, ZERO, p->slot->buffer, p->slot->buffer, &arguments);
}

/* Modes 0 and n / 2 of a real row are real. On the way back the CPU ignores their imaginary parts,
 * where a device's library may not. A row of one point has no FFT that would write its own. */
static void make_end_modes_real(const Chunk *p) {
    int64_t length = p->step->row_line.length;
    if (!p->step->row_line.halved || !p->step->rows ||
        !(p->step->direction == INVERSE ? length > 1 : length == 1))
        return;
    zero_imaginary_parts(p, 0);
    if (length % 2 == 0)
        zero_imaginary_parts(p, length / 2);
}

static void transform(const Chunk *p) {
    Device *device = p->engine->device;
    bool rows_first = p->step->row_line.halved && p->step->direction == FORWARD;
    for (int turn = 0; turn < 2; turn++) {
        bool along_rows = turn != rows_first;
        if (along_rows)
            make_end_modes_real(p);
        if (has_fft(p->step, along_rows))
            device->table->run_fft(device, 2 * p->pass->step_index + along_rows, p->slot->buffer);
    }
}

/* Its rows become the planes of the next step, and so go to several of that one's pieces. */
static void keep_own_share(const Chunk *p) {
    Range own = p->step->rows_to_self;
    int reader = p->pass->step_index + 1;
    int64_t together = p->engine->engine.units_at_once[reader];
    Pitches landed = pitches_of(p->engine, reader);
    Arguments arguments = whole_chunk(p);
    arguments.to =
        (Pitches){.offset = (p->engine->steps[reader].rows_from_self.start + p->planes.start) *
                            landed.row_pitch,
                  .plane_pitch = landed.row_pitch,
                  .row_pitch = landed.plane_pitch};
    for (int64_t row = 0; row < own.count; row += together) {
        arguments.rows = min64(together, own.count - row);
        arguments.from.offset = (own.start + row) * arguments.from.row_pitch;
        launch(p, PACK, piece_of(p->engine, p->pass->landing, reader, row), p->slot->buffer,
               &arguments);
    }
}

static void scatter(const Chunk *p) {
    const View *to = &p->pass->to;
    if (keeps_own_share(p->engine, p->pass) && !p->engine->settings.layout.whole)
        keep_own_share(p);
    if (!p->pass->outlet && to->location == IN_DEVICE_ARRAY) {
        Arguments arguments = whole_chunk(p);
        arguments.width = output_extent(p->step, 0).row_bytes / p->engine->device->real_bytes;
        arguments.to = callers_pitches(p, to);
        launch(p, PACK, to->device_array, p->slot->buffer, &arguments);
    }
}

void queue_chunk(DeviceEngine *engine, const Pass *pass, Range planes, Slot *slot) {
    Device *device = engine->device;
    const Chunk state = {.engine = engine,
                         .pass = pass,
                         .step = &engine->steps[pass->step_index],
                         .planes = planes,
                         .slot = slot};
    upload(&state);
    gather(&state);
    transform(&state);
    scatter(&state);
    device->table->mark(device, COMPUTING, slot->marks + COMPUTED);
    if (pass->outlet)
        return;
    const View *to = &pass->to;
    device->table->await(device, DOWNLOADS, slot->marks + COMPUTED);
    if (to->location == IN_HOST_ARRAY ||
        (to->location == IN_OWN_ARRAY && !is_mirrored(engine, to->array)))
        copy_planes(engine, to, pass->step_index, planes, (Range){0}, slot->buffer, false);
    device->table->mark(device, DOWNLOADS, slot->marks + DOWNLOADED);
}
