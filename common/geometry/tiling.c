#include "geometry/tiling.h"

Tiling regular_tiling(int rows, int columns, Axis by_row, Axis by_column) {
    Tiling tiling = {rows, columns, by_row, by_column, .whole = {true, true, true}};
    tiling.whole[by_row] = rows == 1;
    tiling.whole[by_column] = columns == 1;
    return tiling;
}

Tiling listed_tiling(const Box *boxes, Grid grid, Tiling usual) {
    Tiling tiling = {
        .rows = 1, .columns = tiling_ranks(&usual), .listed = boxes, .whole = {true, true, true}};
    bool is_usual = true;
    for (int rank = 0; rank < tiling.columns; rank++) {
        int64_t volume = box_volume(boxes[rank]);
        is_usual &=
            box_volume(box_intersection(boxes[rank], tiling_box(&usual, grid, rank))) == volume;
        for (int axis = 0; volume && axis < AXES; axis++)
            tiling.whole[axis] &= boxes[rank].on[axis].count == grid.n[axis];
    }
    return is_usual ? usual : tiling;
}

Box tiling_box(const Tiling *tiling, Grid grid, int rank) {
    Box box = box_of_grid(grid);
    if (!tiling->listed) {
        box.on[tiling->by_row] =
            share_of(grid.n[tiling->by_row], tiling->rows, rank / tiling->columns);
        box.on[tiling->by_column] =
            share_of(grid.n[tiling->by_column], tiling->columns, rank % tiling->columns);
        return box;
    }
    Box listed = tiling->listed[rank];
    for (int axis = 0; axis < AXES; axis++)
        if (!tiling->whole[axis] || !box_volume(listed))
            box.on[axis] = listed.on[axis];
    return box;
}

int64_t largest_volume(const Tiling *tiling, Grid grid) {
    int64_t volume = 0;
    for (int rank = 0; rank < (tiling->listed ? tiling_ranks(tiling) : 1); rank++)
        volume = max64(volume, box_volume(tiling_box(tiling, grid, rank)));
    return volume;
}

int first_overlap(const Box *boxes, int ranks, int rank) {
    for (int other = 0; other < ranks; other++)
        if (other != rank && box_volume(box_intersection(boxes[rank], boxes[other])))
            return other;
    return -1;
}

static bool is_covered(const Box *boxes, int ranks, Box region) {
    int64_t volume = 0;
    for (int rank = 0; rank < ranks; rank++)
        volume += box_volume(box_intersection(boxes[rank], region));
    return volume == box_volume(region);
}

bool find_gap(const Box *boxes, int ranks, Grid grid, int64_t point[AXES]) {
    Box region = box_of_grid(grid);
    if (is_covered(boxes, ranks, region))
        return false;
    for (int axis = Z; axis >= X; axis--) {
        Range *share = &region.on[axis];
        while (share->count > 1) {
            Range both = *share;
            share->count /= 2;
            if (is_covered(boxes, ranks, region))
                *share = (Range){both.start + share->count, both.count - share->count};
        }
        point[axis] = share->start;
    }
    return true;
}
