#include "engine/cpu.h"

#include "engine/plane.h"
#include "engine/workspace.h"
#include "geometry/padding.h"
#include "machine/stores.h"

#include <assert.h>
#include <stdlib.h>

/* Enough for both ends of a stage. */
static Extent buffer_extent(const Stage *stage) {
    Extent in = extent_of(stage, 0, false);
    Extent out = extent_of(stage, 0, true);
    if (!stage->planes)
        return (Extent){0};
    return (Extent){max64(in.rows, out.rows), padded_row_bytes(max64(in.row_bytes, out.row_bytes))};
}

static void submit(Engine *engine, const Chunk *chunk) {
    Cpu *cpu = (Cpu *)engine;
    Extent buffer = buffer_extent(&cpu->stages[chunk->stage]);
    for (int64_t row = 0; row < buffer.rows; row++)
        cpu->buffer_rows[row] = cpu->buffer + row * buffer.row_bytes;
    for (int64_t i = 0; i < chunk->planes.count; i++)
        transform_plane(cpu, chunk, chunk->planes.start + i);
}

static EngineState test(Engine *engine) {
    (void)engine;
    fence_streams();
    return ENGINE_DONE;
}

static void destroy(Engine *engine) {
    Cpu *cpu = (Cpu *)engine;
    for (int i = 0; i < MOST_STAGES; i++) {
        if (cpu->row_ffts[i])
            cpu->row_ffts[i]->destroy(cpu->row_ffts[i]);
        if (cpu->column_ffts[i])
            cpu->column_ffts[i]->destroy(cpu->column_ffts[i]);
    }
    allocations_free(&cpu->allocations);
    free(cpu);
}

static int64_t plane_bytes(const Stage *stage) {
    return buffer_extent(stage).rows * buffer_extent(stage).row_bytes;
}

/* Along rows if `width` is 0. */
static FftShape shape_of(CpuSettings settings, const Stage *stage, Line line, int64_t width) {
    return (FftShape){.length = line.length,
                      .width = width,
                      .inverse = stage->inverse,
                      .real = line.real,
                      .modes = line.real ? spectrum_length(line) : 0,
                      .folds_nyquist = folds_nyquist(line),
                      .element_bytes = settings.element_bytes,
                      .threads = settings.threads,
                      .estimates = settings.estimates,
                      .kind = line.kind,
                      .rows_stay_apart = stage->rows_stay_apart,
                      .real_elements = stage->element_bytes < settings.element_bytes};
}

static KernelChoice kernel_of(CpuSettings settings, const Stage *stage, FftShape shape) {
    return kernel_for(settings.choice, shape, stage->planes * plane_bytes(stage));
}

static bool plan_line(const Cpu *cpu, const Stage *stage, Line line, int64_t width, Fft **fft) {
    if (!line.length || !stage->planes)
        return true;
    FftShape shape = shape_of(cpu->settings, stage, line, width);
    KernelChoice kernel = kernel_of(cpu->settings, stage, shape);
    *fft = fft_create(kernel.choice, kernel.shape);
    if (drops_modes(line) && !(*fft && (*fft)->keeps_modes))
        *fft = keeping_modes(*fft, shape, line);
    return *fft != NULL;
}

static int64_t line_bytes(CpuSettings settings, const Stage *stage, Line line, int64_t width) {
    if (!line.length || !stage->planes)
        return 0;
    FftShape shape = shape_of(settings, stage, line, width);
    return kernel_bytes(kernel_of(settings, stage, shape)) +
           (drops_modes(line) ? kept_modes_bytes(shape) : 0);
}

/* What the stages share. */
typedef struct {
    int64_t rows, bytes, patches;
} Buffers;

static Buffers buffers_for(CpuSettings settings, const Stage *stages, int count) {
    Buffers most = {0};
    for (const Stage *stage = stages; stage < stages + count; stage++) {
        most.rows = max64(most.rows, buffer_extent(stage).rows);
        most.bytes = max64(most.bytes, plane_bytes(stage));
        most.patches = max64(most.patches, stage->most_patches);
        if (!stage->planes || !stage->row_line.length || !stage->column_line.length)
            continue;
        FftShape columns = shape_of(settings, stage, stage->column_line, column_count(stage, 0));
        most.bytes = max64(most.bytes, tiled_plane_bytes(kernel_of(settings, stage, columns)));
    }
    return most;
}

int64_t cpu_engine_bytes(CpuSettings settings, const Stage *stages, int count) {
    Buffers buffers = buffers_for(settings, stages, count);
    int64_t bytes = allocated_bytes(1, sizeof(Cpu)) + allocated_bytes(buffers.bytes, 1) +
                    4 * allocated_bytes(buffers.rows, sizeof(char *)) +
                    2 * allocated_bytes(buffers.patches, sizeof(Patch));
    for (const Stage *stage = stages; stage < stages + count; stage++)
        bytes += line_bytes(settings, stage, stage->row_line, 0) +
                 line_bytes(settings, stage, stage->column_line, column_count(stage, 0));
    return bytes;
}

static bool plan_stage(Cpu *cpu, int index) {
    const Stage *stage = &cpu->stages[index];
    return plan_line(cpu, stage, stage->row_line, 0, &cpu->row_ffts[index]) &&
           plan_line(cpu, stage, stage->column_line, column_count(stage, 0),
                     &cpu->column_ffts[index]);
}

Engine *cpu_engine_create(CpuSettings settings, const Stage *stages, int count) {
    assert(count <= MOST_STAGES);
    Cpu *cpu = try_allocate(1, sizeof *cpu);
    if (!cpu)
        return NULL;
    cpu->engine = (Engine){.submit = submit, .test = test, .destroy = destroy};
    cpu->settings = settings;
    cpu->queue.threads = settings.threads;
    Buffers buffers = buffers_for(settings, stages, count);
    bool planned = true;
    for (int i = 0; i < count && planned; i++) {
        cpu->stages[i] = stages[i];
        cpu->engine.chunk_planes[i] = 1;
        planned = plan_stage(cpu, i);
        assert(!planned || !passes_tiles(cpu, i) ||
               ceil_div(column_count(&stages[i], 0), cpu->row_ffts[i]->tile_columns) *
                       cpu->column_ffts[i]->tile_pitch <=
                   buffers.bytes);
    }
    cpu->buffer = allocate_in(&cpu->allocations, buffers.bytes, 1);
    cpu->buffer_rows = allocate_in(&cpu->allocations, buffers.rows, sizeof(char *));
    cpu->from_rows = allocate_in(&cpu->allocations, buffers.rows, sizeof(char *));
    cpu->to_rows = allocate_in(&cpu->allocations, buffers.rows, sizeof(char *));
    cpu->tiled_rows = allocate_in(&cpu->allocations, buffers.rows, sizeof(char *));
    cpu->from_patches = allocate_in(&cpu->allocations, buffers.patches, sizeof(Patch));
    cpu->to_patches = allocate_in(&cpu->allocations, buffers.patches, sizeof(Patch));
    if (planned && !cpu->allocations.failed)
        return &cpu->engine;
    destroy(&cpu->engine);
    return NULL;
}
