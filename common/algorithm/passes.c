#include "algorithm/passes.h"

#include "algorithm/outbox.h"
#include "algorithm/threads.h"
#include "base/memory.h"
#include "engine/stores.h"
#include "problem/elements.h"

#include <string.h>

/* One plane of one pass. */
typedef struct {
    Transformer *transformer;
    const Pass *pass;
    const Redistribution *landed; /* how the input lies; NULL if it is generated */
    Fft *column_fft, *row_fft;
    Fft *packer;    /* in the pass that leaves the spectrum: its reader, if that wants it packed */
    Outbox *outbox; /* NULL in the last pass */
    int64_t plane;
    ColumnJob columns;
} PlaneWork;

static void step(const PlaneWork *work, int thread) {
    if (thread == 0)
        outbox_step(work->outbox);
}

static void generate_rows(void *state, int thread, int64_t first, int64_t count) {
    const PlaneWork *work = state;
    const PlanSettings *settings = &work->transformer->plan.settings;
    const int64_t *n = settings->grid.n;
    int64_t z = work->pass->planes.start + work->plane;
    for (int64_t row = first; row < first + count; row++)
        generate_elements(n[X] * (work->pass->rows.start + row + n[Y] * z), n[X],
                          settings->layout.element_bytes,
                          work->transformer->workspace.buffer_rows[row]);
    step(work, thread);
}

static void transform_columns(void *state, int thread, int64_t first, int64_t count) {
    const PlaneWork *work = state;
    work->column_fft->columns(work->column_fft, thread, first, count);
    step(work, thread);
}

static void pack_columns(void *state, int thread, int64_t first, int64_t count) {
    const PlaneWork *work = state;
    (void)thread;
    work->packer->pack(work->packer, first, count);
}

/* After a JOIN a row lies in pieces, one from each member. */
static void copy_pieces(const PlaneWork *work, int64_t row, bool to_buffer) {
    const Redistribution *join = work->landed;
    char *array = work->transformer->segment + join->landing_array;
    for (int source = 0; source < join->group.size; source++) {
        Share columns = share_of(join->width, join->group.size, source);
        char *piece = array + landing_offset(join, source, join->group.me, work->plane, row);
        char *part = work->transformer->workspace.buffer_rows[row] +
                     columns.start * join->layout.element_bytes;
        memcpy(to_buffer ? part : piece, to_buffer ? piece : part,
               (size_t)(columns.count * join->layout.element_bytes));
    }
}

/* The pass along x alone, which only a 2D process grid has. */
static void transform_rows(void *state, int thread, int64_t first, int64_t count) {
    const PlaneWork *work = state;
    char *const *rows = work->transformer->workspace.buffer_rows + first;
    RowJob jobs[MOST_ROWS_AT_ONCE] = {{0}};
    for (int64_t i = 0; i < count; i++) {
        jobs[i] = (RowJob){rows[i], rows[i], false};
        if (work->landed)
            copy_pieces(work, first + i, true);
    }
    work->row_fft->rows(work->row_fft, thread, jobs, count);
    for (int64_t i = 0; work->landed && i < count; i++)
        copy_pieces(work, first + i, false);
    step(work, thread);
}

static void compute_plane(PlaneWork *work) {
    enum { ROWS_GENERATED_AT_ONCE = 8 };
    const Workspace *workspace = &work->transformer->workspace;
    const Pass *pass = work->pass;
    int threads = workspace->threads;
    if (!work->landed)
        for_each_block(threads, pass->rows.count, ROWS_GENERATED_AT_ONCE, generate_rows, work);
    if (!pass->along_columns) {
        for_each_block(threads, pass->rows.count, work->row_fft->block, transform_rows, work);
        return;
    }
    if (work->landed)
        landed_rows(work->landed, work->transformer->segment, work->plane, workspace->array_rows);
    work->columns.from = work->landed ? workspace->array_rows : workspace->buffer_rows;
    work->columns.to =
        work->outbox || work->packer ? workspace->buffer_rows : workspace->array_rows;
    work->column_fft->begin_plane(work->column_fft, &work->columns);
    for_each_block(threads, pass->columns.count, work->column_fft->block, transform_columns, work);
    if (work->packer) {
        ColumnJob back = {workspace->buffer_rows, workspace->array_rows};
        work->packer->begin_plane(work->packer, &back);
        for_each_block(threads, pass->columns.count, work->packer->block, pack_columns, work);
    }
}

/* Planes that landed together are read together, one batch ahead of their use. */
static void read_ahead(const PlaneWork *work) {
    const Redistribution *landed = work->landed;
    if (!work->transformer->scratch.memory || !landed || landed->kind != TRADE)
        return;
    int64_t batch = landed->layout.batch;
    if (batch == WHOLE_SHARE || work->plane % batch)
        return;
    int64_t bytes = min64(batch, work->pass->planes.count) * work->pass->rows.count *
                    row_pitch(landed->layout, landed->width);
    if (work->plane == 0)
        scratch_read_ahead(&work->transformer->scratch, landed->landing_array, bytes);
    if (work->plane + batch < work->pass->planes.count)
        scratch_read_ahead(
            &work->transformer->scratch,
            landed->landing_array + landed_element(landed, work->plane + batch, 0, 0), bytes);
}

static void run_planes(PlaneWork *work, bool decay) {
    const Workspace *workspace = &work->transformer->workspace;
    const Plan *plan = &work->transformer->plan;
    const Pass *pass = work->pass;
    if (pass->rows.count == 0 || pass->columns.count == 0)
        return;
    int64_t pitch = plane_buffer_pitch(plan, pass);
    for (int64_t row = 0; row < pass->rows.count; row++)
        workspace->buffer_rows[row] = workspace->plane_buffer + row * pitch;
    Scale scale = {0, workspace->decay[Z], workspace->decay[X] + pass->columns.start};
    for (work->plane = 0; work->plane < pass->planes.count; work->plane++) {
        if (decay)
            scale.plane = workspace->decay[Y][pass->planes.start + work->plane] /
                          (double)grid_elements(plan->settings.grid);
        work->columns.scale = decay ? &scale : NULL;
        work->columns.packed = decay && work->column_fft->pack;
        read_ahead(work);
        compute_plane(work);
        if (work->outbox)
            outbox_send_plane(work->outbox, work->plane, workspace->buffer_rows);
    }
    work->columns.scale = NULL;
}

static void run_sending_pass(PlaneWork work, const Redistribution *redistribution, bool decay) {
    Transformer *t = work.transformer;
    Round round = {t->transport,   t->segment,  t->reachable,      &t->plan,
                   redistribution, t->settings, .meter = t->meter, .node_of = t->node_of};
    Outbox outbox = {
        .round = &round,
        .delivery =
            t->plan.settings.algorithm == EXCHANGE ? &exchange_delivery : &overlapped_delivery,
        .row_fft = work.pass->along_columns && work.pass->along_rows ? work.row_fft : NULL,
        .threads = t->workspace.threads,
    };
    work.outbox = &outbox;
    scratch_discard(&t->scratch, redistribution->landing_array, t->plan.array_bytes);
    outbox.delivery->begin(&round);
    run_planes(&work, decay);
    fence_streams();
    outbox.delivery->end(&round);
}

static void run_passes(Transformer *transformer, Direction direction) {
    const Plan *plan = &transformer->plan;
    const Transform *transform = &plan->transforms[direction];
    PlaneWork work = {.transformer = transformer,
                      .row_fft = transformer->workspace.row_ffts[direction]};
    work.landed = direction == INVERSE ? last_redistribution(plan, FORWARD) : NULL;
    for (int i = 0; i < plan->pass_count; i++) {
        work.pass = &transform->passes[i];
        work.column_fft = transformer->workspace.column_ffts[direction][i];
        meter_enter(transformer->meter, pass_phase(plan, i));
        if (i + 1 == plan->pass_count) {
            Fft *reader = transformer->workspace.column_ffts[INVERSE][0];
            work.packer = direction == FORWARD && reader && reader->pack ? reader : NULL;
            run_planes(&work, false);
            return;
        }
        run_sending_pass(work, &transform->redistributions[i], direction == INVERSE && i == 0);
        work.landed = &transform->redistributions[i];
    }
}

Workspace workspace_tables(Grid grid, int threads) {
    Workspace workspace = {.threads = threads};
    const int64_t *n = grid.n;
    workspace.buffer_rows = allocate(max64(n[Y], n[Z]), sizeof(char *));
    workspace.array_rows = allocate(max64(n[Y], n[Z]), sizeof(char *));
    for (int axis = 0; axis < AXES; axis++)
        workspace.decay[axis] = allocate(n[axis], sizeof(double));
    return workspace;
}

void transform_forward(Transformer *transformer) {
    run_passes(transformer, FORWARD);
}

void transform_inverse(Transformer *transformer, int64_t iteration) {
    meter_enter(transformer->meter, PHASE_FIRST_PASS);
    fill_decay_tables(transformer->plan.settings.grid, iteration, transformer->workspace.decay);
    run_passes(transformer, INVERSE);
}
