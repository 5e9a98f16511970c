/* The inside of the CPU engine, which runs a pass's sweeps on one unit after another. */
#ifndef FTBENCH_UNIT_H
#define FTBENCH_UNIT_H

#include "base/memory.h"
#include "engine/cpu.h"
#include "engine/sending.h"
#include "engine/sweeps.h"

typedef struct {
    Engine engine;
    CpuSettings settings;
    Step steps[MOST_PLAN_STEPS];
    Kernels kernels[MOST_PLAN_STEPS];
    Sweeps sweeps[MOST_PLAN_STEPS]; /* of the step's latest pass */
    char *buffer;
    const Step *buffered; /* that `buffer_rows` is laid out for */
    char **buffer_rows, **from_rows, **to_rows;
    char **tiled_rows; /* of the buffer, when it holds tiles */
    Patch *from_patches, *to_patches;
    double *by_value; /* a factor along a row, repeated for each component */
    RowQueue queue;
    Allocations allocations;
} Cpu;

/* The columns that the FFT along columns works on. Each component has its own. */
static inline int64_t column_count(const Step *step) {
    Extent extent = has_rows_first(step) ? output_extent(step, 0) : input_extent(step, 0);
    return extent.row_bytes / value_bytes(step->data[SPECTRUM].element);
}

void transform_unit(Cpu *cpu, const Pass *pass, int64_t unit);

#endif
