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
    Patch *from_patches, *to_patches;
    RowQueue queue;
    Allocations allocations;
} Cpu;

/* Rows come last where they can, since they then go straight to the place that they leave from. */
static inline bool has_rows_first(const Stage *stage) {
    return stage->row_line.length && stage->column_line.length && !stage->inverse &&
           (stage->row_line.real || stage->cuts_rows);
}

/* The columns that the FFT along columns works on. */
static inline int64_t column_count(const Stage *stage, int64_t plane) {
    return extent_of(stage, plane, has_rows_first(stage)).row_bytes / stage->element_bytes;
}

/* Whether a stage's columns can leave a plane in tiles for its rows. */
static inline bool passes_tiles(const Cpu *cpu, int stage) {
    const Fft *rows = cpu->row_ffts[stage];
    const Fft *columns = cpu->column_ffts[stage];
    return !cpu->stages[stage].cuts_rows && rows && columns && rows->tile_columns &&
           rows->tile_columns == columns->tile_columns;
}

/* `buffer_rows` must have been set up for the chunk's stage. */
void transform_plane(Cpu *cpu, const Chunk *chunk, int64_t plane);

#endif
