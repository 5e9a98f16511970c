#include "engine/cpu.h"

#include "base/padding.h"
#include "base/stores.h"
#include "engine/plane.h"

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
    holdings_free(&cpu->holdings);
    free(cpu);
}

int64_t cpu_plane_bytes(const Stage *stage) {
    return buffer_extent(stage).rows * buffer_extent(stage).row_bytes;
}

/* Along rows if `width` is 0. */
static bool plan_line(const Cpu *cpu, const Stage *stage, Line line, int64_t width, Fft **fft) {
    if (!line.length || !stage->planes)
        return true;
    FftShape shape = {.length = line.length,
                      .width = width,
                      .inverse = stage->inverse,
                      .real = line.real,
                      .modes = line.real ? spectrum_length(line) : 0,
                      .folds_nyquist = folds_nyquist(line),
                      .element_bytes = cpu->settings.element_bytes,
                      .threads = cpu->settings.threads,
                      .estimates = cpu->settings.estimates,
                      .kind = line.kind,
                      .rows_stay_apart = stage->rows_stay_apart,
                      .real_elements = stage->element_bytes < cpu->settings.element_bytes};
    *fft = fft_create(cpu->settings.choice, shape);
    if (drops_modes(line) && !(*fft && (*fft)->keeps_modes))
        *fft = keeping_modes(*fft, shape, line);
    return *fft != NULL;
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
    int64_t rows = 0;
    int64_t bytes = 0;
    int64_t patches = 0;
    bool planned = true;
    for (int i = 0; i < count && planned; i++) {
        cpu->stages[i] = stages[i];
        cpu->engine.chunk_planes[i] = 1;
        rows = max64(rows, buffer_extent(&stages[i]).rows);
        bytes = max64(bytes, cpu_plane_bytes(&stages[i]));
        patches = max64(patches, stages[i].most_patches);
        planned = plan_stage(cpu, i);
        if (planned && passes_tiles(cpu, i))
            bytes =
                max64(bytes, ceil_div(column_count(&stages[i], 0), cpu->row_ffts[i]->tile_columns) *
                                 cpu->column_ffts[i]->tile_pitch);
    }
    cpu->buffer = hold(&cpu->holdings, bytes, 1);
    cpu->buffer_rows = hold(&cpu->holdings, rows, sizeof(char *));
    cpu->from_rows = hold(&cpu->holdings, rows, sizeof(char *));
    cpu->to_rows = hold(&cpu->holdings, rows, sizeof(char *));
    cpu->tiled_rows = hold(&cpu->holdings, rows, sizeof(char *));
    cpu->from_patches = hold(&cpu->holdings, patches, sizeof(Patch));
    cpu->to_patches = hold(&cpu->holdings, patches, sizeof(Patch));
    if (planned && !cpu->holdings.failed)
        return &cpu->engine;
    destroy(&cpu->engine);
    return NULL;
}
