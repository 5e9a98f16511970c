/* What the CPU engine does to one plane: it reads it once, works in cache, and writes it once. */
#ifndef FTBENCH_PLANE_H
#define FTBENCH_PLANE_H

#include "base/memory.h"
#include "engine/cpu.h"
#include "engine/parcels.h"

typedef struct {
    Engine engine;
    CpuSettings settings;
    Stage stages[MOST_STAGES];
    Fft *row_ffts[MOST_STAGES], *column_ffts[MOST_STAGES]; /* NULL where a stage has none */
    char *buffer;
    char **buffer_rows, **from_rows, **to_rows;
    char **tiled_rows; /* of the buffer, when it holds tiles */
    RowQueue queue;
    Holdings holdings;
} Cpu;

/* Whether a stage's columns can leave a plane in tiles for its rows. */
static inline bool passes_tiles(const Cpu *cpu, int stage) {
    const Fft *rows = cpu->row_ffts[stage];
    const Fft *columns = cpu->column_ffts[stage];
    return rows && columns && rows->tile_columns && rows->tile_columns == columns->tile_columns;
}

/* `buffer_rows` must have been set up for the chunk's stage. */
void transform_plane(Cpu *cpu, const Chunk *chunk, int64_t plane);

#endif
