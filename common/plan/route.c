#include "plan/route.h"

#include <assert.h>

/* A strip stays in the cache, and is wide enough for whole cache lines and long messages. */
enum { STRIP_BYTES = 512 * KIB, STRIP_COLUMNS = 16, FEWEST_STRIPS = 8 };

/* So many rows fill the lanes of a kernel, which is worth a larger strip, up to a limit. */
enum { STRIP_ROWS = 16, LARGEST_STRIP = 8 * STRIP_BYTES };

/* A caller's tiling computes nothing if it leaves one rank so many times the library's share. */
enum { MOST_IMBALANCE = 2 };

enum { NO_STEP = -1, LIBRARY_TILINGS = 3 };

Grid grid_on(const Geometry *geometry, Side side) {
    Grid grid;
    for (int axis = 0; axis < AXES; axis++)
        grid.n[axis] =
            side == FIELD ? geometry->lines[axis].length : spectrum_length(geometry->lines[axis]);
    return grid;
}

bool has_strips(const Geometry *geometry) {
    return is_point(geometry->lines[Z]) && !geometry->needs_planes;
}

static Slicing library_slicing(const Geometry *geometry, int index) {
    /* The axes that the rows and the columns of the process grid split, and `down`. */
    static const Axis axes[LIBRARY_TILINGS][3] = {{Y, Z, Y}, {X, Z, Y}, {X, Y, Z}};
    return (Slicing){.tiling = regular_tiling(geometry->process_rows, geometry->process_columns,
                                              axes[index][0], axes[index][1]),
                     .down = has_strips(geometry) ? Y : axes[index][2]};
}

static Slicing usual_end(const Geometry *geometry, Side side) {
    return library_slicing(geometry, side == FIELD || geometry->natural ? 0 : LIBRARY_TILINGS - 1);
}

static Tiling tiling_on(const Geometry *geometry, Side side) {
    Tiling usual = usual_end(geometry, side).tiling;
    const Box *boxes = geometry->boxes[side];
    return boxes ? listed_tiling(boxes, grid_on(geometry, side), usual) : usual;
}

/* The steps in forward order, and which of them does each axis's line. */
typedef struct {
    int count;
    Slicing slicings[MOST_STEPS];
    bool idle[MOST_STEPS]; /* its boxes are too unequal to compute on */
    int step_of[AXES];
} Route;

static bool has_line(const Geometry *geometry, Axis axis) {
    return geometry->lines[axis].kind != UNTOUCHED && !(has_strips(geometry) && axis == Z);
}

static bool can_do(const Geometry *geometry, const Route *route, int step, Axis axis) {
    const Slicing *slicing = &route->slicings[step];
    if (route->idle[step] || !slicing->tiling.whole[axis])
        return false;
    if (axis == X)
        return true;
    return slicing->down == axis && !(geometry->lines[X].halved && step < route->step_of[X]) &&
           !(has_strips(geometry) && step == route->step_of[X]);
}

/* Each as early as it can be, where the messages that follow overlap with it. */
static bool assign_lines(const Geometry *geometry, Route *route) {
    for (Axis axis = X; axis < AXES; axis++) {
        int step = 0;
        while (step < route->count && !can_do(geometry, route, step, axis))
            step++;
        route->step_of[axis] = has_line(geometry, axis) ? step : NO_STEP;
        if (route->step_of[axis] == route->count)
            return false;
    }
    return true;
}

/* For the inverse, each goes to the last step that can do it, which there runs first. A line that
 * changes the size of the data stays where it is. */
static void reverse_lines(const Geometry *geometry, Route *route) {
    for (Axis axis = X; axis < AXES && !has_strips(geometry); axis++) {
        Line line = geometry->lines[axis];
        if (route->step_of[axis] == NO_STEP || line.halved || drops_modes(line))
            continue;
        int step = route->count - 1;
        while (!can_do(geometry, route, step, axis))
            step--;
        route->step_of[axis] = step;
    }
}

/* `middle` has a bit for each of the library's tilings, and `turned` one for each end that is to
 * have its columns along the other axis. */
static bool try_route(const Geometry *geometry, const Route *ends, int middle, int turned,
                      Route *route) {
    *route = (Route){.count = 1};
    for (int i = 0; i < LIBRARY_TILINGS; i++)
        if (middle >> i & 1)
            route->slicings[route->count++] = library_slicing(geometry, i);
    int places[SIDES] = {0, route->count++};
    for (Side side = FIELD; side < SIDES; side++) {
        Slicing *end = &route->slicings[places[side]];
        *end = ends->slicings[side];
        route->idle[places[side]] = ends->idle[side];
        bool can_turn = !has_strips(geometry) &&
                        (end->tiling.listed || (side == SPECTRUM && geometry->natural));
        if (turned >> side & 1 && can_turn)
            end->down = third_axis(end->down);
    }
    return assign_lines(geometry, route);
}

static Route shortest_route(const Geometry *geometry) {
    Route ends = {.count = SIDES};
    for (Side side = FIELD; side < SIDES; side++) {
        Slicing *end = &ends.slicings[side];
        Grid grid = grid_on(geometry, side);
        *end = usual_end(geometry, side);
        int64_t usual = largest_volume(&end->tiling, grid);
        end->tiling = tiling_on(geometry, side);
        ends.idle[side] = largest_volume(&end->tiling, grid) > MOST_IMBALANCE * usual;
        if (end->tiling.listed)
            end->down =
                end->tiling.whole[Z] && !end->tiling.whole[Y] && !has_strips(geometry) ? Z : Y;
    }
    Route best = {.count = MOST_STEPS + 1};
    Route route;
    for (int middle = 0; middle < 1 << LIBRARY_TILINGS; middle++)
        for (int turned = 0; turned < 1 << SIDES; turned++)
            if (try_route(geometry, &ends, middle, turned, &route) && route.count < best.count)
                best = route;
    assert(best.count <= MOST_STEPS);
    return best;
}

/* When the lines of the steps before `end` are done. */
static Data data_before(const Geometry *geometry, const Route *route, int end) {
    Data data = {grid_on(geometry, FIELD), geometry->element};
    for (int axis = 0; axis < AXES; axis++)
        if (route->step_of[axis] < end)
            data.grid.n[axis] = spectrum_length(geometry->lines[axis]);
    if (geometry->lines[X].halved && route->step_of[X] >= end)
        data.element.is_complex = false;
    return data;
}

static void cut_into_strips(Step *step) {
    Slicing *slicing = &step->slicing;
    const Data *data = &step->data[FIELD];
    bool columns = step->column_line.length;
    slicing->across = columns ? X : Y;
    int64_t length = data->grid.n[columns ? Y : X];
    int64_t share = ceil_div(data->grid.n[slicing->across], tiling_ranks(&slicing->tiling));
    int64_t line_bytes = length * element_bytes(data->element);
    int64_t thickness = min64(STRIP_BYTES / line_bytes, ceil_div(share, FEWEST_STRIPS));
    int64_t multiple = columns ? ceil_div(STRIP_COLUMNS, data->element.components) : STRIP_ROWS;
    int64_t most_rows = max64(LARGEST_STRIP / line_bytes, share / FEWEST_STRIPS);
    while (!columns && multiple > max64(1, most_rows))
        multiple /= 2;
    slicing->thickness = round_up(max64(1, thickness), multiple);
}

static Step step_on(const Geometry *geometry, const Route *route, Direction direction, int index) {
    Step step = {
        .direction = direction,
        .slicing = route->slicings[index],
        .data = {data_before(geometry, route, index), data_before(geometry, route, index + 1)}};
    Axis down = step.slicing.down;
    if (route->step_of[X] == index)
        step.row_line = geometry->lines[X];
    if (route->step_of[down] == index)
        step.column_line = geometry->lines[down];
    step.rows_stay_apart = geometry->lines[down].kind == UNTOUCHED;
    step.columns_stay_apart = geometry->lines[X].kind == UNTOUCHED;
    step.slicing.across = third_axis(down);
    step.slicing.thickness = 1;
    if (has_strips(geometry))
        cut_into_strips(&step);
    return step;
}

int list_steps(const Geometry *geometry, Step steps[MOST_PLAN_STEPS]) {
    Route route = shortest_route(geometry);
    int last = route.count - 1;
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++) {
        Step *list = steps + (direction == FORWARD ? 0 : route.count);
        if (direction == INVERSE)
            reverse_lines(geometry, &route);
        for (int i = 0; i <= last; i++)
            list[i] = step_on(geometry, &route, direction, direction == FORWARD ? i : last - i);
        for (int i = 0; i < last; i++)
            list[i].cuts_rows = !list[i + 1].slicing.tiling.whole[X];
    }
    return route.count;
}

static int64_t largest_share(const int64_t *n, int rows, int columns) {
    int64_t field = n[X] * ceil_div(n[Y], rows) * ceil_div(n[Z], columns);
    int64_t middle = ceil_div(n[X], rows) * n[Y] * ceil_div(n[Z], columns);
    int64_t spectrum = ceil_div(n[X], rows) * ceil_div(n[Y], columns) * n[Z];
    return max64(field, max64(middle, spectrum));
}

int choose_process_rows(const Geometry *geometry, int ranks, int node_ranks) {
    if (has_strips(geometry))
        return ranks;
    Grid spectrum = grid_on(geometry, SPECTRUM);
    const int64_t *n = spectrum.n;
    int best = 1;
    for (int rows = 2; ranks > min64(n[Y], n[Z]) && rows <= ranks; rows++) {
        if (ranks % rows)
            continue;
        int64_t gain = largest_share(n, best, ranks / best) - largest_share(n, rows, ranks / rows);
        if (gain > 0 || (gain == 0 && best > 1 && rows + ranks / rows < best + ranks / best))
            best = rows;
    }
    bool fits =
        best > 1 && node_ranks > 1 && ranks % node_ranks == 0 &&
        largest_share(n, ranks / node_ranks, node_ranks) <= largest_share(n, best, ranks / best);
    return fits ? ranks / node_ranks : best;
}
