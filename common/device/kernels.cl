/* The kernels, for OpenCL and CUDA alike. Before this come the layer's macros, Real, arguments.h
 * and the caller's ftb_input. */

typedef struct {
    int64_t plane, row, x;
} Item;

FUNCTION Item this_item(Arguments a) {
    unsigned groups = (unsigned)((a.width + GROUP_REALS - 1) / GROUP_REALS);
    unsigned row = GROUP_INDEX / groups;
    Item item = {row / (unsigned)a.rows, row % (unsigned)a.rows,
                 (int64_t)(GROUP_INDEX % groups) * GROUP_REALS + ITEM_INDEX};
    return item;
}

/* The item's Reals: number k is x in its row. */
#define FOR_EACH_REAL(item, a)                                                                     \
    for (int64_t k = 0, x = item.x; k < ITEM_REALS; k++, x += GROUP_ITEMS)                         \
        if (x < a.width)

FUNCTION int64_t row_at(Pitches view, Item item) {
    return view.offset + item.plane * view.plane_pitch + item.row * view.row_pitch;
}

/* These two load all before they store any, as `to` may be `from`. */
KERNEL pack(GLOBAL Real *to, GLOBAL const Real *from, GLOBAL const Real *unused, Arguments a) {
    Item item = this_item(a);
    Real values[ITEM_REALS];
    FOR_EACH_REAL (item, a)
        values[k] = from[row_at(a.from, item) + x];
    FOR_EACH_REAL (item, a)
        to[row_at(a.to, item) + x] = values[k];
}

KERNEL decay(GLOBAL Real *to, GLOBAL const Real *from, GLOBAL const Real *factors, Arguments a) {
    Item item = this_item(a);
    Real by_plane = factors[a.by_plane + a.first_plane + item.plane];
    Real by_row = factors[a.by_row + item.row];
    Real values[ITEM_REALS], by_column[ITEM_REALS];
    FOR_EACH_REAL (item, a) {
        values[k] = from[row_at(a.from, item) + x];
        by_column[k] = factors[x / 2];
    }
    FOR_EACH_REAL (item, a)
        to[row_at(a.to, item) + x] = values[k] * (by_plane * by_column[k] * by_row);
}

KERNEL input(GLOBAL Real *to, GLOBAL const Real *unused, GLOBAL const Real *spare, Arguments a) {
    Item item = this_item(a);
    FOR_EACH_REAL (item, a)
        to[row_at(a.to, item) + x] =
            ftb_input(x, a.first_row + item.row, a.first_plane + item.plane);
}

KERNEL zero(GLOBAL Real *to, GLOBAL const Real *unused, GLOBAL const Real *spare, Arguments a) {
    Item item = this_item(a);
    FOR_EACH_REAL (item, a)
        to[row_at(a.to, item) + x] = 0;
}

/* `from` holds the Reals from from.offset on, and from.plane_pitch of them. */
KERNEL sample(GLOBAL Real *to, GLOBAL const Real *from, GLOBAL const int64_t *places, Arguments a) {
    Item item = this_item(a);
    FOR_EACH_REAL (item, a) {
        int64_t place = places[x] - a.from.offset;
        if (place >= 0 && place < a.from.plane_pitch)
            to[x] = from[place];
    }
}
