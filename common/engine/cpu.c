#include "engine/cpu.h"

#include "engine/unit.h"
#include "engine/workspace.h"
#include "geometry/padding.h"
#include "machine/stores.h"

#include <assert.h>
#include <stdlib.h>

/* Enough for both ends of a step. */
static Extent buffer_extent(const Step *step) {
    Extent in = input_extent(step, 0);
    Extent out = output_extent(step, 0);
    if (!step->units)
        return (Extent){0};
    return (Extent){max64(in.rows, out.rows), padded_row_bytes(max64(in.row_bytes, out.row_bytes))};
}

static void lay_out_buffer(Cpu *cpu, const Step *step) {
    Extent buffer = buffer_extent(step);
    for (int64_t row = 0; row < buffer.rows; row++)
        cpu->buffer_rows[row] = cpu->buffer + row * buffer.row_bytes;
    cpu->buffered = step;
}

void cpu_begin_pass(Engine *engine, const Pass *pass) {
    Cpu *cpu = (Cpu *)engine;
    int index = pass->step_index;
    cpu->sweeps[index] =
        choose_sweeps(&cpu->steps[index], cpu->kernels[index], pass,
                      pass->pack_for == UNPACKED ? NULL : cpu->kernels[pass->pack_for].columns);
}

static void submit(Engine *engine, const Pass *pass, Range units) {
    Cpu *cpu = (Cpu *)engine;
    const Step *step = &cpu->steps[pass->step_index];
    if (units.start == 0)
        cpu_begin_pass(engine, pass);
    if (cpu->buffered != step)
        lay_out_buffer(cpu, step);
    for (int64_t unit = units.start; unit < units.start + units.count; unit++) {
        transform_unit(cpu, pass, unit);
        if (!pass->outlet || !pass->outlet->awaits_units)
            continue;
        fence_streams();
        pass->outlet->units_done(pass->outlet, unit + 1);
    }
}

static EngineState test(Engine *engine) {
    (void)engine;
    fence_streams();
    return ENGINE_DONE;
}

static void destroy(Engine *engine) {
    Cpu *cpu = (Cpu *)engine;
    for (const Kernels *kernels = cpu->kernels; kernels < cpu->kernels + MOST_PLAN_STEPS;
         kernels++) {
        if (kernels->rows)
            kernels->rows->destroy(kernels->rows);
        if (kernels->columns)
            kernels->columns->destroy(kernels->columns);
    }
    allocations_free(&cpu->allocations);
    free(cpu);
}

static int64_t unit_bytes(const Step *step) {
    return buffer_extent(step).rows * buffer_extent(step).row_bytes;
}

/* Along rows if `width` is 0. */
static FftShape shape_of(CpuSettings settings, const Step *step, Line line, int64_t width) {
    return (FftShape){.length = line.length,
                      .width = width,
                      .inverse = step->direction == INVERSE,
                      .halved = line.halved,
                      .kept_modes = line.halved ? spectrum_length(line) : 0,
                      .folds_nyquist = folds_nyquist(line),
                      .element = step->data[SPECTRUM].element,
                      .threads = settings.threads,
                      .estimates = settings.estimates,
                      .kind = line.kind,
                      .stay_apart = width ? step->columns_stay_apart : step->rows_stay_apart};
}

static KernelChoice kernel_of(CpuSettings settings, const Step *step, FftShape shape) {
    return kernel_for(settings.choice, shape, step->units * unit_bytes(step));
}

static bool plan_line(const Cpu *cpu, const Step *step, Line line, int64_t width, Fft **fft) {
    if (!line.length || !step->units)
        return true;
    FftShape shape = shape_of(cpu->settings, step, line, width);
    KernelChoice kernel = kernel_of(cpu->settings, step, shape);
    *fft = fft_create(kernel.choice, kernel.shape);
    if (drops_modes(line) && !(*fft && (*fft)->keeps_modes))
        *fft = keeping_modes(*fft, shape, line);
    return *fft != NULL;
}

static int64_t line_bytes(CpuSettings settings, const Step *step, Line line, int64_t width) {
    if (!line.length || !step->units)
        return 0;
    FftShape shape = shape_of(settings, step, line, width);
    return kernel_bytes(kernel_of(settings, step, shape)) +
           (drops_modes(line) ? kept_modes_bytes(shape) : 0);
}

/* What the steps share: the buffer, and room to list its rows and a view's patches. */
typedef struct {
    int64_t rows, bytes, patches, factors;
} Shared;

static Shared shared_by(CpuSettings settings, const Step *steps, int count) {
    Shared most = {0};
    for (const Step *step = steps; step < steps + count; step++) {
        most.rows = max64(most.rows, buffer_extent(step).rows);
        most.bytes = max64(most.bytes, unit_bytes(step));
        if (step->data[SPECTRUM].element.components > 1)
            most.factors =
                max64(most.factors, step->columns * step->data[SPECTRUM].element.components);
        most.patches = max64(most.patches, step->most_patches);
        if (!step->units || !step->row_line.length || !step->column_line.length ||
            step->row_line.length % (LEAST_SPLIT * LEAST_SPLIT))
            continue;
        FftShape columns = shape_of(settings, step, step->column_line, column_count(step));
        most.bytes = max64(most.bytes, tiled_plane_bytes(kernel_of(settings, step, columns)));
    }
    return most;
}

int64_t cpu_engine_bytes(CpuSettings settings, const Step *steps, int count) {
    Shared shared = shared_by(settings, steps, count);
    int64_t bytes = allocated_bytes(1, sizeof(Cpu)) + allocated_bytes(shared.bytes, 1) +
                    4 * allocated_bytes(shared.rows, sizeof(char *)) +
                    2 * allocated_bytes(shared.patches, sizeof(Patch)) +
                    allocated_bytes(shared.factors, sizeof(double));
    for (const Step *step = steps; step < steps + count; step++)
        bytes += line_bytes(settings, step, step->row_line, 0) +
                 line_bytes(settings, step, step->column_line, column_count(step));
    return bytes;
}

Engine *cpu_engine_create(CpuSettings settings, const Step *steps, int count) {
    assert(count <= MOST_PLAN_STEPS);
    Cpu *cpu = try_allocate(1, sizeof *cpu);
    if (!cpu)
        return NULL;
    cpu->engine =
        (Engine){.submit = submit, .test = test, .destroy = destroy, .prefers_whole_passes = true};
    cpu->settings = settings;
    cpu->queue.threads = settings.threads;
    Shared shared = shared_by(settings, steps, count);
    bool planned = true;
    for (int i = 0; i < count && planned; i++) {
        const Step *step = &steps[i];
        Kernels *kernels = &cpu->kernels[i];
        cpu->steps[i] = *step;
        cpu->engine.units_at_once[i] = 1;
        planned = plan_line(cpu, step, step->row_line, 0, &kernels->rows) &&
                  plan_line(cpu, step, step->column_line, column_count(step), &kernels->columns);
        assert(!planned || !passes_tiles(step, *kernels) ||
               ceil_div(column_count(step), kernels->rows->tile_columns) *
                       kernels->columns->tile_pitch <=
                   shared.bytes);
    }
    cpu->buffer = allocate_in(&cpu->allocations, shared.bytes, 1);
    cpu->buffer_rows = allocate_in(&cpu->allocations, shared.rows, sizeof(char *));
    cpu->from_rows = allocate_in(&cpu->allocations, shared.rows, sizeof(char *));
    cpu->to_rows = allocate_in(&cpu->allocations, shared.rows, sizeof(char *));
    cpu->tiled_rows = allocate_in(&cpu->allocations, shared.rows, sizeof(char *));
    cpu->from_patches = allocate_in(&cpu->allocations, shared.patches, sizeof(Patch));
    cpu->to_patches = allocate_in(&cpu->allocations, shared.patches, sizeof(Patch));
    cpu->by_value = allocate_in(&cpu->allocations, shared.factors, sizeof(double));
    if (planned && !cpu->allocations.failed)
        return &cpu->engine;
    destroy(&cpu->engine);
    return NULL;
}
