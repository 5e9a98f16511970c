#include "engine/plane.h"

#include "base/stores.h"
#include "base/threads.h"

#include <assert.h>
#include <stddef.h>

enum { ROWS_COPIED_AT_ONCE = 8 };

/* One sweep over a plane, along its rows or along its columns. */
typedef struct {
    const Cpu *cpu;
    const Chunk *chunk;
    int64_t plane;
    Fft *fft; /* a sweep along rows may have none */
    char *const *from, *const *to;
    bool fetches, stores; /* rows pass through the chunk's copy_row, before or after */
    bool stream;
    int64_t tile_pitch; /* if the columns leave the plane in tiles */
} Sweep;

static void step(const Sweep *sweep, int thread) {
    if (thread == 0 && sweep->chunk->stepped)
        sweep->chunk->stepped->step(sweep->chunk->stepped);
}

static void copy_rows(const Sweep *sweep, const Planes *planes, int64_t first, int64_t count) {
    for (int64_t row = first; row < first + count; row++)
        planes->copy_row(planes->state, sweep->plane, row, sweep->cpu->buffer_rows[row]);
}

static void row_block(void *state, int thread, int64_t first, int64_t count) {
    const Sweep *sweep = state;
    int64_t bytes =
        sweep->cpu->stages[sweep->chunk->stage].columns * sweep->cpu->settings.element_bytes;
    if (sweep->fetches)
        copy_rows(sweep, &sweep->chunk->from, first, count);
    RowJob jobs[MOST_ROWS_AT_ONCE];
    for (int64_t i = 0; i < count; i++) {
        jobs[i] = (RowJob){.from = sweep->from[first + i],
                           .to = sweep->to[first + i],
                           .stream = sweep->stream,
                           .tile_pitch = sweep->tile_pitch};
        if (!sweep->fft && jobs[i].to != jobs[i].from)
            copy_bytes(jobs[i].to, jobs[i].from, bytes, sweep->stream);
    }
    if (sweep->fft)
        sweep->fft->rows(sweep->fft, thread, jobs, count);
    if (sweep->stores)
        copy_rows(sweep, &sweep->chunk->to, first, count);
    step(sweep, thread);
}

static void sweep_rows(Sweep sweep) {
    for_each_block(sweep.cpu->settings.threads, sweep.cpu->stages[sweep.chunk->stage].rows,
                   sweep.fft ? sweep.fft->block : ROWS_COPIED_AT_ONCE, row_block, &sweep);
}

static void column_block(void *state, int thread, int64_t first, int64_t count) {
    const Sweep *sweep = state;
    sweep->fft->columns(sweep->fft, thread, first, count);
    step(sweep, thread);
}

static void packed_block(void *state, int thread, int64_t first, int64_t count) {
    const Sweep *sweep = state;
    (void)thread;
    sweep->fft->pack(sweep->fft, first, count);
}

/* Borrows the list of tiled rows. */
static int64_t distance_to_next_plane(const Sweep *sweep) {
    const Cpu *cpu = sweep->cpu;
    const Planes *from = &sweep->chunk->from;
    if (sweep->from != cpu->from_rows ||
        sweep->plane + 1 == cpu->stages[sweep->chunk->stage].planes)
        return 0;
    from->list_rows(from->state, sweep->plane + 1, cpu->tiled_rows);
    return cpu->tiled_rows[0] - sweep->from[0];
}

static void sweep_columns(Sweep sweep, BlockWork work, const Scale *scale, bool packed) {
    ColumnJob job = {.from = sweep.from,
                     .to = sweep.to,
                     .scale = scale,
                     .packed = packed,
                     .tiles = sweep.tile_pitch ? sweep.cpu->buffer : NULL,
                     .to_next_plane = distance_to_next_plane(&sweep)};
    sweep.fft->begin_plane(sweep.fft, &job);
    for_each_block(sweep.cpu->settings.threads, sweep.cpu->stages[sweep.chunk->stage].columns,
                   sweep.fft->block, work, &sweep);
}

static void transform_columns(Sweep sweep) {
    const Factor *factor = sweep.chunk->factor;
    Scale scale = {0};
    if (factor)
        scale = (Scale){.plane = factor->scale * factor->by_plane[sweep.plane],
                        .by_row = factor->by_row,
                        .by_column = factor->by_column};
    bool packed = sweep.chunk->from_packed && sweep.fft->pack;
    assert(!packed || (factor && sweep.from != sweep.to));
    sweep_columns(sweep, column_block, factor ? &scale : NULL, packed);
}

/* A plane that exists only row by row passes through the buffer. */
static char *const *rows_of(const Cpu *cpu, const Planes *planes, int64_t plane, char **list) {
    if (!planes->list_rows)
        return cpu->buffer_rows;
    planes->list_rows(planes->state, plane, list);
    return list;
}

static Fft *packer_of(const Cpu *cpu, const Chunk *chunk) {
    Fft *reader = chunk->pack_for == UNPACKED ? NULL : cpu->column_ffts[chunk->pack_for];
    return reader && reader->pack ? reader : NULL;
}

static void send_away(RowQueue *queue, const Sweep *sweep) {
    queue->outlet = sweep->chunk->outlet;
    queue->row_fft = sweep->fft;
    queue->stream = sweep->chunk->stream;
    queue->tile_pitch = sweep->tile_pitch;
    fill_parcels(queue, sweep->plane, sweep->from);
}

void transform_plane(Cpu *cpu, const Chunk *chunk, int64_t plane) {
    const Stage *stage = &cpu->stages[chunk->stage];
    bool rows_first = !stage->along_columns || (stage->real && !stage->inverse);
    Fft *rows_before = rows_first ? cpu->row_ffts[chunk->stage] : NULL;
    Fft *rows_after = rows_first ? NULL : cpu->row_ffts[chunk->stage];
    Fft *packer = packer_of(cpu, chunk);
    char *const *buffer = cpu->buffer_rows;
    char *const *target = chunk->outlet ? buffer : rows_of(cpu, &chunk->to, plane, cpu->to_rows);
    bool stream = !chunk->outlet && chunk->stream && chunk->to.elsewhere;
    /* Columns are written a few at a time, which is slow unless the rows are in the cache. */
    bool buffered = stage->along_columns && (rows_after || packer || stream);

    Sweep sweep = {.cpu = cpu,
                   .chunk = chunk,
                   .plane = plane,
                   .from = rows_of(cpu, &chunk->from, plane, cpu->from_rows)};
    if (rows_before || chunk->from.copy_row) {
        Sweep rows = sweep;
        rows.fft = rows_before;
        rows.to = stage->along_columns ? buffer : target;
        rows.fetches = chunk->from.copy_row != NULL;
        rows.stores = !stage->along_columns && !chunk->outlet && chunk->to.copy_row;
        rows.stream = stream && !stage->along_columns;
        sweep_rows(rows);
        sweep.from = rows.to;
    }
    if (stage->along_columns) {
        assert(chunk->outlet || chunk->to.list_rows);
        sweep.fft = cpu->column_ffts[chunk->stage];
        sweep.to = buffered ? buffer : target;
        if (rows_after && passes_tiles(cpu, chunk->stage) && sweep.from != buffer)
            sweep.tile_pitch = sweep.fft->tile_pitch;
        transform_columns(sweep);
        if (sweep.tile_pitch)
            sweep.fft->list_tiled_rows(sweep.fft, cpu->buffer, cpu->tiled_rows);
    }
    Sweep last = {.cpu = cpu,
                  .chunk = chunk,
                  .plane = plane,
                  .fft = packer ? packer : rows_after,
                  .from = sweep.tile_pitch ? cpu->tiled_rows : buffer,
                  .tile_pitch = sweep.tile_pitch,
                  .to = target,
                  .stream = stream};
    if (chunk->outlet)
        send_away(&cpu->queue, &last);
    else if (packer)
        sweep_columns(last, packed_block, NULL, false);
    else if (buffered)
        sweep_rows(last);
}
