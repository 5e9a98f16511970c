#include "engine/unit.h"

#include "engine/patches.h"
#include "machine/stores.h"
#include "machine/threads.h"

#include <assert.h>
#include <stddef.h>
#include <string.h>

enum { ROWS_COPIED_AT_ONCE = 16 };

/* One unit on its way. Each sweep takes it from `rows`, and leaves there where it has put it. */
typedef struct {
    Cpu *cpu;
    const Pass *pass;
    const Step *step;
    int64_t index;
    Patches from, to;
    Scale scale;
    char *const *rows;
    Extent extent;
    int64_t tile_pitch; /* if the columns have left it in tiles */
    /* The sweep under way, and the rows that it writes. */
    const Sweep *sweep;
    char *const *target;
} Unit;

static void poll(const Unit *u, int thread) {
    if (thread == 0 && u->pass->polled)
        u->pass->polled->poll(u->pass->polled);
}

static void fetch(const Unit *u, Range rows) {
    const View *view = u->from.view;
    for (int64_t i = 0; view->fill_row && i < rows.count; i++)
        view->fill_row(view->state, u->index, rows.start + i, u->rows[rows.start + i]);
    fetch_rows(u->from, rows, u->rows, false);
}

/* Into the buffer, for a step that has no columns to do it on their way in. */
static char *scale_row(const Unit *u, int64_t row) {
    Element element = u->step->data[SPECTRUM].element;
    bool is_double = element.precision == PRECISION_DOUBLE;
    int halves = element.is_complex;
    double by_row = u->scale.plane * u->scale.by_row[row];
    const double *by_column = u->scale.by_column;
    const char *from = u->rows[row];
    char *to = u->cpu->buffer_rows[row];
    int64_t count = u->extent.row_bytes / real_bytes(element.precision);
    for (int64_t i = 0; is_double && i < count; i++)
        ((double *)to)[i] = ((const double *)from)[i] * (by_row * by_column[i >> halves]);
    for (int64_t i = 0; !is_double && i < count; i++)
        ((float *)to)[i] = ((const float *)from)[i] * (float)(by_row * by_column[i >> halves]);
    return to;
}

static void row_range(void *state, int thread, int64_t first, int64_t count) {
    const Unit *u = state;
    const Sweep *sweep = u->sweep;
    bool stream = sweep->streams && sweep->target == TO_OUTPUT;
    if (sweep->fetches)
        fetch(u, (Range){first, count});
    RowJob jobs[MOST_ROWS_AT_ONCE];
    for (int64_t i = 0; i < count; i++) {
        jobs[i] = (RowJob){.from = sweep->scales ? scale_row(u, first + i) : u->rows[first + i],
                           .to = u->target[first + i],
                           .stream = stream,
                           .is_far = u->rows == u->cpu->from_rows,
                           .tile_pitch = u->tile_pitch};
        if (!sweep->fft && jobs[i].to != jobs[i].from)
            copy_bytes(jobs[i].to, jobs[i].from, u->extent.row_bytes, stream);
    }
    if (sweep->fft)
        sweep->fft->rows(sweep->fft, thread, jobs, count);
    if (sweep->target == THROUGH_BUFFER)
        store_rows(u->to, (Range){first, count}, u->target, sweep->streams);
    poll(u, thread);
}

/* With nothing to compute, one end's whole rows stand in for the buffer. */
static void move_range(void *state, int thread, int64_t first, int64_t count) {
    const Unit *u = state;
    if (u->sweep->fetches)
        fetch_rows(u->from, (Range){first, count}, u->target, u->sweep->streams);
    else
        store_rows(u->to, (Range){first, count}, u->rows, u->sweep->streams);
    poll(u, thread);
}

static void move(Unit *u) {
    for_each_range(u->cpu->settings.threads, u->extent.rows, ROWS_COPIED_AT_ONCE, move_range, u);
}

static void sweep_rows(Unit *u) {
    const Fft *fft = u->sweep->fft;
    for_each_range(u->cpu->settings.threads, u->extent.rows,
                   fft ? fft->at_once : ROWS_COPIED_AT_ONCE, row_range, u);
    u->rows = u->target;
    if (fft)
        u->extent.row_bytes = output_extent(u->step, u->index).row_bytes;
}

static void column_range(void *state, int thread, int64_t first, int64_t count) {
    const Unit *u = state;
    u->sweep->fft->columns(u->sweep->fft, thread, first, count);
    poll(u, thread);
}

static void packed_range(void *state, int thread, int64_t first, int64_t count) {
    const Unit *u = state;
    (void)thread;
    u->sweep->fft->pack(u->sweep->fft, first, count);
}

/* Byte offset to the next unit, for prefetching. Overwrites `patches`. */
static int64_t distance_to_next_unit(const Unit *u, const View *view, Patch *patches,
                                     char *const *rows) {
    int64_t next = u->index + 1 + u->pass->other_threads;
    if (next >= u->step->units || !view->list_patches)
        return 0;
    view->list_patches(view->state, next, patches);
    return patches->address - rows[patches->rows.start];
}

static void run_column_job(Unit *u, RangeWork work, ColumnJob job) {
    Cpu *cpu = u->cpu;
    Fft *fft = u->sweep->fft;
    job.from = u->rows;
    job.to = u->target;
    job.is_out_of_place = u->to.view ? u->rows[0] != job.to[0] : u->rows != cpu->buffer_rows;
    job.streams = u->sweep->streams && job.from[0] != job.to[0];
    for (int64_t i = job.streams ? output_extent(u->step, u->index).rows : 0; i-- > 0;)
        job.streams &= (uintptr_t)job.to[i] % CACHE_LINE == 0;
    if (u->rows == cpu->from_rows)
        job.to_next_plane = distance_to_next_unit(u, u->from.view, cpu->from_patches, u->rows);
    if (job.to == cpu->to_rows && u->to.view)
        job.to_next_target = distance_to_next_unit(u, u->to.view, cpu->to_patches, job.to);
    fft->begin_plane(fft, &job);
    for_each_range(cpu->settings.threads,
                   u->extent.row_bytes / value_bytes(u->step->data[SPECTRUM].element), fft->at_once,
                   work, u);
}

static void sweep_columns(Unit *u) {
    Cpu *cpu = u->cpu;
    const Sweep *sweep = u->sweep;
    bool packed = u->pass->from_packed && sweep->fft->pack;
    assert(!packed || (sweep->scales && u->rows != u->target));
    run_column_job(u, column_range,
                   (ColumnJob){.scale = sweep->scales ? &u->scale : NULL,
                               .packed = packed,
                               .tiles = sweep->target == TO_TILES ? cpu->buffer : NULL});
    u->extent.rows = output_extent(u->step, u->index).rows;
    u->rows = u->target;
    if (sweep->target == TO_TILES) {
        u->rows = cpu->tiled_rows;
        u->tile_pitch = sweep->fft->tile_pitch;
        sweep->fft->list_tiled_rows(sweep->fft, cpu->buffer, cpu->tiled_rows);
    }
}

static void send_columns(Unit *u) {
    Cpu *cpu = u->cpu;
    Outlet *outlet = u->pass->outlet;
    memcpy(cpu->to_rows, cpu->buffer_rows,
           (size_t)output_extent(u->step, u->index).rows * sizeof(char *));
    int awaited = list_destinations(outlet, u->index, cpu->to_rows);
    (u->sweep->fft ? sweep_columns : move)(u);
    u->rows = u->target;
    outlet->finish(outlet, awaited);
}

static void send_finished_rows(Unit *u) {
    RowQueue *queue = &u->cpu->queue;
    queue->outlet = u->pass->outlet;
    queue->row_fft = u->sweep->fft;
    queue->streaming = u->pass->streaming;
    queue->tile_pitch = u->tile_pitch;
    send_rows(queue, u->index, u->rows);
}

static void pack(Unit *u) {
    run_column_job(u, packed_range, (ColumnJob){0});
}

/* Lists the unit's patches in a view, and its rows too if those are whole. */
static Patches open_view(const Unit *u, const View *view, Side side, Patch *patches, char **rows) {
    Patches opened = {
        .view = view,
        .patches = patches,
        .count = view->list_patches ? view->list_patches(view->state, u->index, patches) : 0,
        .element_bytes = element_bytes(u->step->data[side].element)};
    if (view->whole_rows)
        list_rows(opened, rows);
    return opened;
}

static Scale scale_of(const Cpu *cpu, const Factor *factor, const Step *step, int64_t index) {
    Axis down = step->slicing.down;
    Box unit = unit_of(&step->slicing, step->boxes[SPECTRUM], index);
    const double *by_column = factor->along[X] + unit.on[X].start;
    int components = step->data[SPECTRUM].element.components;
    for (int64_t i = 0; components > 1 && i < unit.on[X].count * components; i++)
        cpu->by_value[i] = by_column[i / components];
    return (Scale){.plane = factor->scale *
                            factor->along[third_axis(down)][unit.on[third_axis(down)].start],
                   .by_row = factor->along[down] + unit.on[down].start,
                   .by_column = components > 1 ? cpu->by_value : by_column};
}

void transform_unit(Cpu *cpu, const Pass *pass, int64_t unit) {
    static void (*const run[])(Unit *) = {[ROWS] = sweep_rows,
                                          [COLUMNS] = sweep_columns,
                                          [SEND_ROWS] = send_finished_rows,
                                          [SEND_COLUMNS] = send_columns,
                                          [PACK] = pack,
                                          [MOVE] = move};
    const Step *step = &cpu->steps[pass->step_index];
    const Sweeps *sweeps = &cpu->sweeps[pass->step_index];
    Unit u = {.cpu = cpu,
              .pass = pass,
              .step = step,
              .index = unit,
              .rows = pass->from.whole_rows ? cpu->from_rows : cpu->buffer_rows,
              .extent = input_extent(step, unit)};
    if (pass->has_factor)
        u.scale = scale_of(cpu, &pass->factor, step, unit);
    u.from =
        open_view(&u, &pass->from, side_before(step->direction), cpu->from_patches, cpu->from_rows);
    if (!pass->outlet)
        u.to = open_view(&u, &pass->to, side_after(step->direction), cpu->to_patches, cpu->to_rows);
    for (u.sweep = sweeps->list; u.sweep < sweeps->list + sweeps->count; u.sweep++) {
        u.target = u.sweep->target == TO_OUTPUT ? cpu->to_rows : cpu->buffer_rows;
        run[u.sweep->kind](&u);
    }
}
