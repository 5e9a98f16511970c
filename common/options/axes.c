#include "options/axes.h"

#include "base/words.h"

#include <inttypes.h>

static bool read_kinds(const char *text, Line *lines, Error *error) {
    const char *at = text;
    for (int axis = 0; text && axis < AXES; axis++) {
        at += strspn(at, " ");
        int length = (int)strcspn(at, ", ");
        int kind = word_index(LINE_KIND_WORDS, at, length);
        at += length + strspn(at + length, " ");
        if (kind < 0 || *at++ != (axis == Z ? '\0' : ','))
            return fail(
                error, FTB_BAD_OPTION,
                "`kinds` takes one of %s for each of x, y and z, as in dft,dct2,none; not '%s'",
                LINE_KIND_WORDS, text);
        lines[axis].kind = (LineKind)kind;
        if (kind == COSINE_1 && lines[axis].length == 1)
            return fail(error, FTB_BAD_OPTION, "`kinds` has dct1 for axis %c, which needs 2 points",
                        "xyz"[axis]);
    }
    return true;
}

static bool read_modes(const char *text, Line *lines, Error *error) {
    int64_t modes[AXES];
    if (text && !read_product(text, AXES, modes))
        return fail(error, FTB_BAD_OPTION, "`modes` takes three sizes, as in 64x64x64, not '%s'",
                    text);
    for (int axis = 0; text && axis < AXES; axis++) {
        Line *line = &lines[axis];
        char name = "xyz"[axis];
        line->modes = modes[axis];
        if (line->modes > line->length || (line->kind == UNTOUCHED && drops_modes(*line)))
            return fail(error, FTB_BAD_OPTION,
                        "`modes` has %" PRId64 " for axis %c, which has %" PRId64 " points%s",
                        line->modes, name, line->length,
                        line->kind == UNTOUCHED ? " and no transform" : "");
    }
    return true;
}

/* The first Fourier axis, or AXES. */
static Axis halved_axis(const Line *lines) {
    Axis axis = X;
    while (axis < AXES && lines[axis].kind != FOURIER)
        axis++;
    return axis;
}

/* The plan's order of the caller's axes. If two axes have one point, one of them becomes the plan's
 * y, along which the field is split. That must not be the caller's x: a rank with no share of it
 * would hold rows that have no element. */
typedef enum { HALVED_AXIS, LONG_AXIS, POINT_AXIS, POINT_X, PRECEDENCES } Precedence;

static Precedence precedence_of(Line line, Axis axis, bool points_go_last) {
    if (line.halved)
        return HALVED_AXIS;
    return !points_go_last || !is_point(line) ? LONG_AXIS : axis == X ? POINT_X : POINT_AXIS;
}

static void choose_order(Axes *axes, const Line *lines, bool points_go_last) {
    int count = 0;
    for (Precedence turn = 0; turn < PRECEDENCES; turn++)
        for (Axis axis = X; axis < AXES; axis++) {
            if (turn != precedence_of(lines[axis], axis, points_go_last))
                continue;
            axes->callers[count] = axis;
            axes->lines[count++] = lines[axis];
        }
}

bool axes_read(Axes *axes, Grid grid, const Settings *given, Error *error) {
    Line lines[AXES];
    for (int axis = 0; axis < AXES; axis++)
        lines[axis] = (Line){
            .length = grid.n[axis], .modes = grid.n[axis], .of_real_field = has_real_field(given)};
    if (!read_kinds(given->kinds, lines, error) || !read_modes(given->modes, lines, error))
        return false;
    bool real = has_real_field(given);
    Axis halved = halved_axis(lines);
    axes->element = (Element){precision_of(given), .is_complex = !real || halved < AXES,
                              .components = (int)given->components};
    axes->value_bytes[FIELD] = value_bytes((Element){precision_of(given), .is_complex = !real});
    axes->value_bytes[SPECTRUM] = value_bytes(axes->element);
    /* A process grid is about the caller's axes, and a device takes whole planes. */
    bool reorders = !given->procs && !has_device(given);
    /* A real axis of one point needs no transform, only an imaginary part of 0, which a view can
     * add. Then it need not be the plan's x. */
    if (real && halved < AXES)
        lines[halved].halved =
            lines[halved].length > 1 || !reorders || has_own_arrays(given) || given->components > 1;
    choose_order(axes, lines, reorders);
    return true;
}

Grid callers_grid(const Axes *axes, Side side) {
    Grid grid;
    for (int axis = 0; axis < AXES; axis++)
        grid.n[axes->callers[axis]] =
            side == FIELD ? axes->lines[axis].length : spectrum_length(axes->lines[axis]);
    return grid;
}

bool has_other_lines(const Axes *axes) {
    bool found = false;
    for (int axis = 0; axis < AXES; axis++)
        found |= axes->lines[axis].kind != FOURIER || drops_modes(axes->lines[axis]);
    return found;
}
