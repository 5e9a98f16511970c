#include "algorithm/passes.h"
#include "base/memory.h"

#include <stdlib.h>

Workspace workspace_create(const Plan *plan, EngineChoice engine, int threads) {
    Workspace workspace = workspace_tables(plan->settings.grid, threads);
    const int64_t *n = plan->settings.grid.n;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        FftShape shape = {n[X], 0, direction == INVERSE, plan->settings.layout.element_bytes,
                          threads};
        workspace.row_ffts[direction] = fft_create(engine, shape);
        for (int i = 0; i < plan->pass_count; i++) {
            const Pass *pass = &plan->transforms[direction].passes[i];
            shape.length = pass->rows.count;
            shape.width = pass->columns.count;
            if (pass->along_columns && shape.width > 0)
                workspace.column_ffts[direction][i] = fft_create(engine, shape);
        }
    }
    workspace.plane_buffer = allocate(plan->plane_buffer_bytes, 1);
    return workspace;
}

static void destroy_fft(Fft *fft) {
    if (fft)
        fft->destroy(fft);
}

void workspace_destroy(Workspace *workspace) {
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        destroy_fft(workspace->row_ffts[direction]);
        for (int i = 0; i < MOST_PASSES; i++)
            destroy_fft(workspace->column_ffts[direction][i]);
    }
    for (int axis = 0; axis < AXES; axis++)
        free(workspace->decay[axis]);
    free(workspace->plane_buffer);
    free(workspace->buffer_rows);
    free(workspace->array_rows);
    *workspace = (Workspace){0};
}
