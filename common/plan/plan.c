#include "plan/plan.h"

/* The default window holds two planes, so one can drain while the next is computed. */
enum { WINDOW_PLANES = 2, SMALLEST_DEFAULT_WINDOW = 4, LARGEST_DEFAULT_WINDOW = 1024 };
/* Row addresses, decay factors, FFT work space and the checks' weights, per point of an axis. */
enum { TABLE_BYTES_PER_POINT = 1024 };
enum { SPECTRUM_ARRAY, FIELD_ARRAY, MIDDLE_ARRAY };

/* landing_array holds the array's number until the arrays have been sized. */
static void lay_out_transforms(Plan *plan, int rank) {
    const PlanSettings *settings = &plan->settings;
    const int64_t *n = settings->grid.n;
    int rows = settings->process_rows;
    int columns = settings->process_columns;
    int r = rank / columns;
    int c = rank % columns;
    Share x_part = share_of(n[X], rows, r);
    Share z_part = share_of(n[Z], columns, c);
    Group same_row = {r * columns, 1, columns, c};
    Group same_column = {c, columns, rows, r};
    Layout layout = settings->layout;

    Pass x_pass = {z_part, share_of(n[Y], rows, r), {0, n[X]}, .along_rows = true};
    Pass y_pass = {z_part, {0, n[Y]}, x_part, .along_columns = true};
    Pass z_pass = {share_of(n[Y], columns, c), {0, n[Z]}, x_part, .along_columns = true};
    Redistribution to_spectrum = {TRADE, same_row,     layout,        n[Z],
                                  n[Y],  x_part.count, SPECTRUM_ARRAY};
    Redistribution from_spectrum = {TRADE, same_row,     layout,      n[Y],
                                    n[Z],  x_part.count, MIDDLE_ARRAY};
    if (rows == 1) {
        from_spectrum.landing_array = FIELD_ARRAY;
        plan->pass_count = 2;
        plan->transforms[FORWARD] = (Transform){{y_pass, z_pass}, {to_spectrum}};
        plan->transforms[INVERSE] = (Transform){{z_pass, y_pass}, {from_spectrum}};
        plan->transforms[FORWARD].passes[0].along_rows = true;
        plan->transforms[INVERSE].passes[0].along_rows = true;
        return;
    }
    Redistribution split = {SPLIT, same_column, layout, z_part.count, n[Y], n[X], MIDDLE_ARRAY};
    Redistribution join = {JOIN, same_column, layout, z_part.count, n[Y], n[X], FIELD_ARRAY};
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
    int64_t array_bytes, send_array_bytes, slot_bytes, plane_messages, round_messages, group_size;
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
    needs->group_size = max64(needs->group_size, r->group.size);
}

static int64_t choose_window(const PlanSettings *settings, const Needs *needs) {
    bool exchange = settings->algorithm == EXCHANGE;
    int64_t window = settings->window;
    if (window == 0) {
        window = exchange ? needs->group_size : WINDOW_PLANES * needs->plane_messages;
        window = min64(max64(window, SMALLEST_DEFAULT_WINDOW), LARGEST_DEFAULT_WINDOW);
    }
    return max64(1, min64(window, exchange ? needs->group_size : needs->round_messages));
}

/* Sizes the segment for rank 0, whose shares are the largest. */
static void size_segment(Plan *plan) {
    Needs needs = {0};
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const Transform *transform = &plan->transforms[direction];
        for (int i = 0; i + 1 < plan->pass_count; i++)
            add_needs(&needs, &transform->redistributions[i]);
        for (int i = 0; i < plan->pass_count; i++) {
            const Pass *pass = &transform->passes[i];
            plan->plane_buffer_bytes =
                max64(plan->plane_buffer_bytes, pass->rows.count * plane_buffer_pitch(plan, pass));
        }
    }
    plan->settings.window = choose_window(&plan->settings, &needs);
    plan->array_bytes = round_up(needs.array_bytes, SEGMENT_ALIGNMENT);
    plan->send_offset = plan->pass_count * plan->array_bytes;
    plan->slot_bytes = round_up(needs.slot_bytes, 64);
    int64_t send_bytes = plan->settings.algorithm == EXCHANGE
                             ? needs.send_array_bytes
                             : plan->settings.window * plan->slot_bytes;
    plan->segment_bytes = plan->send_offset + round_up(send_bytes, SEGMENT_ALIGNMENT);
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
    Plan plan = {.settings = settings};
    lay_out_transforms(&plan, 0);
    size_segment(&plan);
    lay_out_transforms(&plan, rank);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        for (int i = 0; i + 1 < plan.pass_count; i++)
            plan.transforms[direction].redistributions[i].landing_array *= plan.array_bytes;
    return plan;
}

int64_t plane_buffer_pitch(const Plan *plan, const Pass *pass) {
    Layout layout = {.element_bytes = plan->settings.layout.element_bytes, .pad = AUTOMATIC_PAD};
    return row_pitch(layout, pass->columns.count);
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
            bool exchange = plan->settings.algorithm == EXCHANGE;
            summary.count += exchange ? count > 0 : count;
            summary.max_bytes = max64(summary.max_bytes, exchange ? planes * bytes : bytes);
        }
    }
    return summary;
}

int64_t plan_memory_bytes(const Plan *plan) {
    const int64_t *n = plan->settings.grid.n;
    return plan->segment_bytes + plan->plane_buffer_bytes +
           TABLE_BYTES_PER_POINT * (n[X] + n[Y] + n[Z]);
}
