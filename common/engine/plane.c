#include "engine/plane.h"

#include "engine/patches.h"
#include "machine/stores.h"
#include "machine/threads.h"

#include <assert.h>
#include <stddef.h>
#include <string.h>

enum { ROWS_COPIED_AT_ONCE = 8 };

/* One plane on its way. Each sweep takes it from `rows`, and leaves there where it has put it. */
typedef struct {
    Cpu *cpu;
    const Chunk *chunk;
    const Stage *stage;
    int64_t plane;
    Patches from, to;
    char *const *rows;
    Extent extent;
    int64_t tile_pitch; /* if the columns have left it in tiles */
    /* What the next sweep must do first. */
    bool unfetched;
    const Scale *scale;
    /* The sweep under way. */
    Fft *fft;
    char *const *target;
    bool stream, stores;
} PlaneState;

static void step(const PlaneState *p, int thread) {
    if (thread == 0 && p->chunk->stepped)
        p->chunk->stepped->step(p->chunk->stepped);
}

static void fetch(const PlaneState *p, Range rows) {
    const View *view = p->from.view;
    for (int64_t i = 0; view->fill_row && i < rows.count; i++)
        view->fill_row(view->state, p->plane, rows.start + i, p->rows[rows.start + i]);
    fetch_rows(p->from, rows, p->rows);
}

/* Into the buffer, for a stage that has no columns to do it on their way in. */
static char *scale_row(const PlaneState *p, int64_t row) {
    int real_bytes = p->cpu->settings.element_bytes / 2;
    int halves = p->stage->element_bytes / real_bytes - 1;
    double by_row = p->scale->plane * p->scale->by_row[row];
    const double *by_column = p->scale->by_column;
    const char *from = p->rows[row];
    char *to = p->cpu->buffer_rows[row];
    int64_t count = p->extent.row_bytes / real_bytes;
    for (int64_t i = 0; real_bytes == sizeof(double) && i < count; i++)
        ((double *)to)[i] = ((const double *)from)[i] * (by_row * by_column[i >> halves]);
    for (int64_t i = 0; real_bytes == sizeof(float) && i < count; i++)
        ((float *)to)[i] = ((const float *)from)[i] * (float)(by_row * by_column[i >> halves]);
    return to;
}

static void row_block(void *state, int thread, int64_t first, int64_t count) {
    const PlaneState *p = state;
    bool stream = p->stream && !p->stores;
    if (p->unfetched)
        fetch(p, (Range){first, count});
    RowJob jobs[MOST_ROWS_AT_ONCE];
    for (int64_t i = 0; i < count; i++) {
        jobs[i] = (RowJob){.from = p->scale ? scale_row(p, first + i) : p->rows[first + i],
                           .to = p->target[first + i],
                           .stream = stream,
                           .is_far = p->rows == p->cpu->from_rows,
                           .tile_pitch = p->tile_pitch};
        if (!p->fft && jobs[i].to != jobs[i].from)
            copy_bytes(jobs[i].to, jobs[i].from, p->extent.row_bytes, stream);
    }
    if (p->fft)
        p->fft->rows(p->fft, thread, jobs, count);
    if (p->stores)
        store_rows(p->to, (Range){first, count}, p->target, p->stream);
    step(p, thread);
}

/* With no `fft`, it only copies. */
static void sweep_rows(PlaneState *p, Fft *fft, char *const *target) {
    p->fft = fft;
    p->target = target;
    for_each_block(p->cpu->settings.threads, p->extent.rows, fft ? fft->block : ROWS_COPIED_AT_ONCE,
                   row_block, p);
    p->rows = target;
    p->unfetched = false;
    p->scale = NULL;
    if (fft)
        p->extent.row_bytes = extent_of(p->stage, p->plane, true).row_bytes;
}

static void column_block(void *state, int thread, int64_t first, int64_t count) {
    const PlaneState *p = state;
    p->fft->columns(p->fft, thread, first, count);
    step(p, thread);
}

static void packed_block(void *state, int thread, int64_t first, int64_t count) {
    const PlaneState *p = state;
    (void)thread;
    p->fft->pack(p->fft, first, count);
}

/* Byte offset to the next plane, for prefetching. Overwrites `patches`. */
static int64_t distance_to_next_plane(const PlaneState *p, const View *view, Patch *patches,
                                      char *const *rows) {
    if (p->plane + 1 == p->stage->planes || !view->list_patches)
        return 0;
    view->list_patches(view->state, p->plane + 1, patches);
    return patches->address - rows[patches->rows.start];
}

static void sweep_columns(PlaneState *p, Fft *fft, BlockWork work, ColumnJob job) {
    job.from = p->rows;
    Cpu *cpu = p->cpu;
    job.is_out_of_place = p->to.view ? p->rows[0] != job.to[0] : p->rows != cpu->buffer_rows;
    if (p->rows == cpu->from_rows)
        job.to_next_plane = distance_to_next_plane(p, p->from.view, cpu->from_patches, p->rows);
    if (job.to == cpu->to_rows && p->to.view)
        job.to_next_target = distance_to_next_plane(p, p->to.view, cpu->to_patches, job.to);
    p->fft = fft;
    fft->begin_plane(fft, &job);
    for_each_block(p->cpu->settings.threads, p->extent.row_bytes / p->stage->element_bytes,
                   fft->block, work, p);
}

static void transform_columns(PlaneState *p, char *const *target, bool into_tiles) {
    Cpu *cpu = p->cpu;
    Fft *fft = cpu->column_ffts[p->chunk->stage];
    bool packed = p->chunk->from_packed && fft->pack;
    assert(!packed || (p->scale && p->rows != target));
    sweep_columns(p, fft, column_block,
                  (ColumnJob){.to = target,
                              .scale = p->scale,
                              .packed = packed,
                              .tiles = into_tiles ? cpu->buffer : NULL});
    p->scale = NULL;
    p->extent.rows = extent_of(p->stage, p->plane, true).rows;
    p->rows = into_tiles ? cpu->tiled_rows : target;
    if (into_tiles) {
        p->tile_pitch = fft->tile_pitch;
        fft->list_tiled_rows(fft, cpu->buffer, cpu->tiled_rows);
    }
}

/* Straight into the places that the rows leave from, and what the outlet holds back into the
 * buffer.
 */
static void send_columns(PlaneState *p) {
    Cpu *cpu = p->cpu;
    Outlet *outlet = p->chunk->outlet;
    memcpy(cpu->to_rows, cpu->buffer_rows,
           (size_t)extent_of(p->stage, p->plane, true).rows * sizeof(char *));
    int awaited = open_parcels(outlet, p->plane, cpu->to_rows);
    transform_columns(p, cpu->to_rows, false);
    outlet->finish(outlet, awaited);
}

static void send_away(PlaneState *p, Fft *row_fft) {
    if (row_fft && p->stage->cuts_rows) {
        sweep_rows(p, row_fft, p->cpu->buffer_rows);
        row_fft = NULL;
    } else if (p->unfetched || p->scale) {
        sweep_rows(p, NULL, p->cpu->buffer_rows);
    }
    RowQueue *queue = &p->cpu->queue;
    queue->outlet = p->chunk->outlet;
    queue->row_fft = row_fft;
    queue->stream = p->chunk->stream;
    queue->tile_pitch = p->tile_pitch;
    fill_parcels(queue, p->plane, p->rows);
}

/* Returns the plane's rows, or the buffer's if it must pass through that. */
static char *const *open_view(const PlaneState *p, const View *view, bool is_output,
                              Patches *opened) {
    Cpu *cpu = p->cpu;
    Patch *patches = is_output ? cpu->to_patches : cpu->from_patches;
    char **rows = is_output ? cpu->to_rows : cpu->from_rows;
    bool is_real = p->stage->row_line.real && is_output == p->stage->inverse;
    *opened = (Patches){
        .view = view,
        .patches = patches,
        .count = view->list_patches ? view->list_patches(view->state, p->plane, patches) : 0,
        .element_bytes = p->stage->element_bytes / (is_real ? 2 : 1)};
    if (!view->whole_rows)
        return cpu->buffer_rows;
    list_rows(*opened, rows);
    return rows;
}

static Scale scale_of(const Factor *factor, const Stage *stage, int64_t plane) {
    int64_t start = stage->cut == WHOLE_PLANES ? 0 : strip_of(stage, plane).start;
    return (Scale){.plane =
                       factor->scale * factor->by_plane[stage->cut == WHOLE_PLANES ? plane : 0],
                   .by_row = factor->by_row + (stage->cut == ROW_STRIPS ? start : 0),
                   .by_column = factor->by_column + (stage->cut == COLUMN_STRIPS ? start : 0)};
}

static Fft *packer_of(const Cpu *cpu, const Chunk *chunk) {
    Fft *reader = chunk->pack_for == UNPACKED ? NULL : cpu->column_ffts[chunk->pack_for];
    return reader && reader->pack ? reader : NULL;
}

void transform_plane(Cpu *cpu, const Chunk *chunk, int64_t plane) {
    const Stage *stage = &cpu->stages[chunk->stage];
    char *const *buffer = cpu->buffer_rows;
    Scale scale = chunk->factor ? scale_of(chunk->factor, stage, plane) : (Scale){0};
    PlaneState p = {.cpu = cpu,
                    .chunk = chunk,
                    .stage = stage,
                    .plane = plane,
                    .extent = extent_of(stage, plane, false),
                    .unfetched = !chunk->from.whole_rows};
    p.rows = open_view(&p, &chunk->from, false, &p.from);
    char *const *target = chunk->outlet ? buffer : open_view(&p, &chunk->to, true, &p.to);
    Fft *rows_before = has_rows_first(stage) ? cpu->row_ffts[chunk->stage] : NULL;
    Fft *rows_after = rows_before ? NULL : cpu->row_ffts[chunk->stage];
    Fft *packer = packer_of(cpu, chunk);
    bool stream = !chunk->outlet && chunk->stream && chunk->to.location == IN_HOST_ARRAY;
    bool has_columns = stage->column_line.length;
    bool scatters_well = has_columns && cpu->column_ffts[chunk->stage]->prefetches;
    /* Columns are written a few at a time, which is slow unless the rows are in the cache. */
    bool buffered = rows_after || packer || (stream && !scatters_well) || target == buffer;

    if (has_columns && (rows_before || p.unfetched))
        sweep_rows(&p, rows_before, buffer);
    p.scale = chunk->factor ? &scale : NULL;
    if (has_columns && chunk->outlet && !rows_after && !stage->cuts_rows && scatters_well)
        send_columns(&p);
    else if (has_columns)
        transform_columns(&p, buffered ? buffer : target,
                          rows_after && passes_tiles(cpu, chunk->stage) && p.rows != buffer);
    if (chunk->outlet) {
        send_away(&p, rows_after);
    } else if (packer) {
        sweep_columns(&p, packer, packed_block, (ColumnJob){.to = target});
    } else if (buffered || !has_columns) {
        p.stream = stream;
        p.stores = target == buffer;
        sweep_rows(&p, rows_after, target);
    }
}
