/* The kernels, for OpenCL and CUDA alike. Before this come the layer's macros, Real, arguments.h
 * and the caller's ftb_input. */

typedef struct {
    int64_t plane, row, x;
} Item;

FUNCTION Item this_item(Arguments a) {
    unsigned groups = (unsigned)((a.width + GROUP_ITEMS - 1) / GROUP_ITEMS);
    unsigned row = GROUP_INDEX / groups;
    Item item = {row / (unsigned)a.rows, row % (unsigned)a.rows,
                 (int64_t)(GROUP_INDEX % groups) * GROUP_ITEMS + ITEM_INDEX};
    return item;
}

FUNCTION int64_t at(View view, Item item) {
    return view.offset + item.plane * view.plane_pitch + item.row * view.row_pitch + item.x;
}

KERNEL pack(GLOBAL Real *to, GLOBAL const Real *from, GLOBAL const Real *unused, Arguments a) {
    Item item = this_item(a);
    if (item.x < a.width)
        to[at(a.to, item)] = from[at(a.from, item)];
}

KERNEL decay(GLOBAL Real *to, GLOBAL const Real *from, GLOBAL const Real *factors, Arguments a) {
    Item item = this_item(a);
    if (item.x < a.width)
        to[at(a.to, item)] =
            from[at(a.from, item)] * (factors[a.by_plane + a.first_plane + item.plane] *
                                      factors[item.x / 2] * factors[a.by_row + item.row]);
}

KERNEL input(GLOBAL Real *to, GLOBAL const Real *unused, GLOBAL const Real *spare, Arguments a) {
    Item item = this_item(a);
    if (item.x < a.width)
        to[at(a.to, item)] = ftb_input(item.x, a.first_row + item.row, a.first_plane + item.plane);
}

KERNEL zero(GLOBAL Real *to, GLOBAL const Real *unused, GLOBAL const Real *spare, Arguments a) {
    Item item = this_item(a);
    if (item.x < a.width)
        to[at(a.to, item)] = 0;
}

/* `from` holds the Reals from from.offset on, and from.plane_pitch of them. */
KERNEL sample(GLOBAL Real *to, GLOBAL const Real *from, GLOBAL const int64_t *places, Arguments a) {
    int64_t x = this_item(a).x;
    int64_t place = x < a.width ? places[x] - a.from.offset : -1;
    if (place >= 0 && place < a.from.plane_pitch)
        to[x] = from[place];
}
