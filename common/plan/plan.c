#include "plan/plan.h"

#include "base/memory.h"

#include <assert.h>
#include <math.h>

/* The default window holds two planes, so one can drain while the next is computed. */
enum { WINDOW_PLANES = 2, SMALLEST_DEFAULT_WINDOW = 4, LARGEST_DEFAULT_WINDOW = 1024 };
enum { DEFAULT_CHUNKS = 8, CHUNKS_IN_FLIGHT = 3 };

/* The offsets of the arrays that redistributions land in. */
typedef struct {
    int64_t spectrum, field, middle;
    int count;
} Arrays;

static Arrays arrays_of(const PlanSettings *settings, int64_t array_bytes) {
    int ends = settings->own_arrays ? 2 : 1;
    return (Arrays){.spectrum = 0,
                    .field = (ends - 1) * array_bytes,
                    .middle = ends * array_bytes,
                    .count = ends + (settings->process_rows > 1) + settings->pipeline};
}

static Redistribution trade(Group group, Layout layout, Grid grid, Axis from, Axis to,
                            int64_t width, int64_t landing_array) {
    return (Redistribution){.kind = TRADE,
                            .group = group,
                            .layout = layout,
                            .planes = grid.n[from],
                            .rows = grid.n[to],
                            .width = width,
                            .landing_array = landing_array};
}

static void lay_out_transforms(Plan *plan, int rank) {
    const PlanSettings *settings = &plan->settings;
    Grid grid = complex_grid(settings->grid, settings->real);
    const int64_t *n = grid.n;
    int rows = settings->process_rows;
    int columns = settings->process_columns;
    int r = rank / columns;
    int c = rank % columns;
    Share x_part = share_of(n[X], rows, r);
    Share z_part = share_of(n[Z], columns, c);
    Group same_row = {.first = r * columns, .stride = 1, .size = columns, .me = c};
    Group same_column = {.first = c, .stride = columns, .size = rows, .me = r};
    Layout layout = settings->layout;
    Arrays arrays = arrays_of(settings, plan->array_bytes);

    Pass x_pass = {.planes = z_part,
                   .rows = share_of(n[Y], rows, r),
                   .columns = {0, n[X]},
                   .along_rows = true};
    Pass y_pass = {.planes = z_part, .rows = {0, n[Y]}, .columns = x_part, .along_columns = true};
    Pass z_pass = {.planes = share_of(n[Y], columns, c),
                   .rows = {0, n[Z]},
                   .columns = x_part,
                   .along_columns = true};
    Redistribution to_spectrum = trade(same_row, layout, grid, Z, Y, x_part.count, arrays.spectrum);
    Redistribution from_spectrum =
        trade(same_row, layout, grid, Y, Z, x_part.count, rows == 1 ? arrays.field : arrays.middle);
    if (rows == 1) {
        plan->pass_count = 2;
        plan->transforms[FORWARD] = (Transform){{y_pass, z_pass}, {to_spectrum}};
        plan->transforms[INVERSE] = (Transform){{z_pass, y_pass}, {from_spectrum}};
        /* Rows go with the pass that overlap can hide, unless they must become real again. */
        plan->transforms[FORWARD].passes[0].along_rows = true;
        plan->transforms[INVERSE].passes[settings->real ? 1 : 0].along_rows = true;
        return;
    }
    Redistribution split = {.kind = SPLIT,
                            .group = same_column,
                            .layout = layout,
                            .planes = z_part.count,
                            .rows = n[Y],
                            .width = n[X],
                            .landing_array = arrays.middle};
    Redistribution join = split;
    join.kind = JOIN;
    join.landing_array = arrays.field;
    plan->pass_count = 3;
    plan->transforms[FORWARD] = (Transform){{x_pass, y_pass, z_pass}, {split, to_spectrum}};
    plan->transforms[INVERSE] = (Transform){{z_pass, y_pass, x_pass}, {from_spectrum, join}};
}

static int64_t messages_per_plane(const Redistribution *r, int target) {
    if (columns_sent(r, r->group.me, target).count == 0)
        return 0;
    return ceil_div(rows_sent(r, r->group.me, target).count, r->layout.batch);
}

/* What the redistributions need at most. */
typedef struct {
    int64_t array_bytes, send_array_bytes, slot_bytes, plane_messages, round_messages, group_size,
        planes;
} Needs;

static void add_needs(Needs *needs, const Redistribution *r) {
    int64_t outgoing_bytes = 0;
    int64_t messages = 0;
    for (int target = 0; target < r->group.size; target++) {
        outgoing_bytes += block_bytes(r, 0, target);
        messages += target == 0 ? 0 : messages_per_plane(r, target);
    }
    int64_t rows = min64(r->layout.batch, rows_sent(r, 0, 0).count);
    needs->array_bytes = max64(needs->array_bytes, landing_bytes(r, 0));
    if (r->group.size < LARGE_GROUP) /* less a rank's own block, of which the last is smallest */
        outgoing_bytes -= block_bytes(r, 0, r->group.size - 1);
    needs->send_array_bytes = max64(needs->send_array_bytes, outgoing_bytes);
    needs->slot_bytes =
        max64(needs->slot_bytes, rows * row_pitch(r->layout, columns_sent(r, 0, 0).count));
    needs->plane_messages = max64(needs->plane_messages, messages);
    needs->round_messages = max64(needs->round_messages, messages * planes_sent(r, 0));
    needs->planes = max64(needs->planes, planes_sent(r, 0));
    needs->group_size = max64(needs->group_size, r->group.size);
}

static int64_t choose_window(const PlanSettings *settings, const Needs *needs) {
    bool overlaps = algorithms[settings->algorithm].overlaps;
    int64_t window = settings->window;
    if (window == 0) {
        window = overlaps ? WINDOW_PLANES * needs->plane_messages : needs->group_size;
        window = min64(max64(window, SMALLEST_DEFAULT_WINDOW), LARGEST_DEFAULT_WINDOW);
    }
    return max64(1, min64(window, overlaps ? needs->round_messages : needs->group_size));
}

/* The ring has a row of buffers for each chunk in flight, with one for each member. */
static void size_chunks(Plan *plan, Needs *needs) {
    PlanSettings *settings = &plan->settings;
    settings->planes =
        min64(needs->planes,
              settings->planes ? settings->planes : ceil_div(needs->planes, DEFAULT_CHUNKS));
    plan->most_chunks = ceil_div(needs->planes, settings->planes);
    settings->window =
        min64(plan->most_chunks, settings->window ? settings->window : CHUNKS_IN_FLIGHT);
    plan->slots = settings->window * needs->group_size;
    for (int direction = 0; direction < DIRECTIONS; direction++)
        for (int i = 0; i + 1 < plan->pass_count; i++)
            needs->slot_bytes =
                max64(needs->slot_bytes, span_bytes(&plan->transforms[direction].redistributions[i],
                                                    0, 0, (Share){0, settings->planes}));
}

/* Sizes the segment for rank 0, whose shares are the largest. */
static void size_segment(Plan *plan) {
    Needs needs = {0};
    for (int direction = 0; direction < DIRECTIONS; direction++)
        for (int i = 0; i + 1 < plan->pass_count; i++)
            add_needs(&needs, &plan->transforms[direction].redistributions[i]);
    if (plan_has_chunks(plan))
        size_chunks(plan, &needs);
    else
        plan->slots = plan->settings.window = choose_window(&plan->settings, &needs);
    plan->array_bytes = round_up(needs.array_bytes, SEGMENT_ALIGNMENT);
    plan->send_offset = arrays_of(&plan->settings, 0).count * plan->array_bytes;
    plan->slot_bytes = round_up(needs.slot_bytes, 64);
    int64_t send_bytes =
        plan_overlaps(plan) ? plan->slots * plan->slot_bytes : needs.send_array_bytes;
    plan->spare_array = plan->send_offset - plan->array_bytes;
    plan->signal_offset = plan->send_offset + round_up(send_bytes, SEGMENT_ALIGNMENT);
    int ranks = plan->settings.process_rows * plan->settings.process_columns;
    plan->segment_bytes = plan->settings.signals
                              ? round_up(plan_signal(plan, 0, ranks), SEGMENT_ALIGNMENT)
                              : plan->signal_offset;
}

static int64_t largest_share(const int64_t *n, int rows, int columns) {
    int64_t field = n[X] * ceil_div(n[Y], rows) * ceil_div(n[Z], columns);
    int64_t middle = ceil_div(n[X], rows) * n[Y] * ceil_div(n[Z], columns);
    int64_t spectrum = ceil_div(n[X], rows) * ceil_div(n[Y], columns) * n[Z];
    return max64(field, max64(middle, spectrum));
}

int choose_process_rows(Grid grid, int ranks) {
    int best = 1;
    for (int rows = 2; ranks > min64(grid.n[Y], grid.n[Z]) && rows <= ranks; rows++) {
        if (ranks % rows)
            continue;
        int64_t gain =
            largest_share(grid.n, best, ranks / best) - largest_share(grid.n, rows, ranks / rows);
        if (gain > 0 || (gain == 0 && best > 1 && rows + ranks / rows < best + ranks / best))
            best = rows;
    }
    return best;
}

Plan plan_create(PlanSettings settings, int rank) {
    assert(rank >= 0 && rank < settings.process_rows * settings.process_columns);
    /* A block is contiguous at its target only if nothing cuts it into batches. */
    assert(!algorithms[settings.algorithm].in_blocks || settings.layout.batch == WHOLE_SHARE);
    Plan plan = {.settings = settings};
    lay_out_transforms(&plan, 0);
    size_segment(&plan);
    lay_out_transforms(&plan, rank);
    return plan;
}

Box plan_box(const Plan *plan, Direction direction) {
    const Pass *pass = last_pass(plan, direction);
    Layout layout = plan->settings.layout;
    Share columns = pass->columns;
    if (direction == INVERSE && plan->settings.real) {
        layout.element_bytes /= 2;
        columns.count = plan->settings.grid.n[X];
    }
    return (Box){.planes = pass->planes,
                 .rows = pass->rows,
                 .columns = columns,
                 .element_bytes = layout.element_bytes,
                 .pitch = row_pitch(layout, columns.count)};
}

int64_t plan_box_bytes(const Plan *plan) {
    int64_t bytes = 1;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        Box box = plan_box(plan, (Direction)direction);
        bytes = max64(bytes, box.planes.count * box.rows.count * box.pitch);
    }
    return round_up(bytes, plan->settings.layout.element_bytes);
}

bool plan_is_uniform(const Plan *plan, const Redistribution *redistribution) {
    Grid grid = complex_grid(plan->settings.grid, plan->settings.real);
    int rows = plan->settings.process_rows;
    int columns = plan->settings.process_columns;
    return redistribution->group.size >= LARGE_GROUP && grid.n[X] % rows == 0 &&
           grid.n[Y] % rows == 0 && grid.n[Y] % columns == 0 && grid.n[Z] % columns == 0;
}

double plan_flops(const Plan *plan, Direction direction, int pass) {
    const Pass *work = &plan->transforms[direction].passes[pass];
    double levels = (work->along_columns ? log2((double)work->rows.count) : 0) +
                    (work->along_rows ? log2((double)plan->settings.grid.n[X]) : 0);
    return 5 * (double)grid_elements(complex_grid(plan->settings.grid, plan->settings.real)) *
           levels;
}

MessageSummary plan_messages(const Plan *plan, Direction direction) {
    MessageSummary summary = {0};
    for (int i = 0; i + 1 < plan->pass_count; i++) {
        const Redistribution *r = &plan->transforms[direction].redistributions[i];
        int me = r->group.me;
        int64_t planes = planes_sent(r, me);
        for (int target = 0; target < r->group.size && planes > 0; target++) {
            int64_t count = planes * messages_per_plane(r, target);
            int64_t bytes = min64(r->layout.batch, rows_sent(r, me, target).count) *
                            columns_sent(r, me, target).count * r->layout.element_bytes;
            int64_t together = !plan_overlaps(plan)    ? planes
                               : plan_has_chunks(plan) ? min64(planes, plan->settings.planes)
                                                       : 1;
            summary.count += ceil_div(count, together);
            summary.max_bytes = max64(summary.max_bytes, together * bytes);
        }
    }
    return summary;
}
