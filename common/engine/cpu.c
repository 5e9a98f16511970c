#include "engine/cpu.h"

#include "base/padding.h"
#include "base/stores.h"
#include "engine/plane.h"

#include <assert.h>
#include <stdlib.h>

static void submit(Engine *engine, const Chunk *chunk) {
    Cpu *cpu = (Cpu *)engine;
    const Stage *stage = &cpu->stages[chunk->stage];
    int64_t pitch = padded_row_bytes(stage->columns * cpu->settings.element_bytes);
    for (int64_t row = 0; row < stage->rows; row++)
        cpu->buffer_rows[row] = cpu->buffer + row * pitch;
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

int64_t cpu_plane_bytes(int element_bytes, const Stage *stages, int count) {
    int64_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes = max64(bytes, stages[i].rows * padded_row_bytes(stages[i].columns * element_bytes));
    return bytes;
}

static bool plan_stage(Cpu *cpu, int index) {
    const Stage *stage = &cpu->stages[index];
    FftShape rows = {.length = stage->row_length,
                     .inverse = stage->inverse,
                     .real = stage->real,
                     .element_bytes = cpu->settings.element_bytes,
                     .threads = cpu->settings.threads};
    FftShape columns = rows;
    columns.length = stage->rows;
    columns.width = stage->columns;
    columns.real = false;
    bool has_columns = stage->along_columns && stage->columns > 0;
    cpu->row_ffts[index] = rows.length ? fft_create(cpu->settings.choice, rows) : NULL;
    cpu->column_ffts[index] = has_columns ? fft_create(cpu->settings.choice, columns) : NULL;
    return (!rows.length || cpu->row_ffts[index]) && (!has_columns || cpu->column_ffts[index]);
}

Engine *cpu_engine_create(CpuSettings settings, const Stage *stages, int count) {
    assert(count <= MOST_STAGES);
    Cpu *cpu = try_allocate(1, sizeof *cpu);
    if (!cpu)
        return NULL;
    cpu->engine = (Engine){.submit = submit, .test = test, .destroy = destroy};
    cpu->settings = settings;
    cpu->queue.threads = settings.threads;
    cpu->queue.element_bytes = settings.element_bytes;
    int64_t rows = 0;
    int64_t bytes = cpu_plane_bytes(settings.element_bytes, stages, count);
    bool planned = true;
    for (int i = 0; i < count && planned; i++) {
        cpu->stages[i] = stages[i];
        cpu->engine.chunk_planes[i] = 1;
        rows = max64(rows, stages[i].rows);
        planned = plan_stage(cpu, i);
        if (planned && passes_tiles(cpu, i))
            bytes = max64(bytes, stages[i].columns / cpu->row_ffts[i]->tile_columns *
                                     cpu->column_ffts[i]->tile_pitch);
    }
    cpu->buffer = hold(&cpu->holdings, bytes, 1);
    cpu->buffer_rows = hold(&cpu->holdings, rows, sizeof(char *));
    cpu->from_rows = hold(&cpu->holdings, rows, sizeof(char *));
    cpu->to_rows = hold(&cpu->holdings, rows, sizeof(char *));
    cpu->tiled_rows = hold(&cpu->holdings, rows, sizeof(char *));
    if (planned && !cpu->holdings.failed)
        return &cpu->engine;
    destroy(&cpu->engine);
    return NULL;
}
