#include "plan/reshape.h"

#include "geometry/padding.h"

#include <stddef.h>

int64_t row_pitch(Layout layout, int64_t width) {
    int64_t bytes = width * layout.element_bytes;
    if (layout.pad != AUTOMATIC_PAD)
        return width ? bytes + layout.pad * layout.element_bytes : 0;
    return bytes < SHORTEST_PADDED_ROW && !layout.pads_short_rows ? bytes : padded_row_bytes(bytes);
}

/* Columns whose rows lie just over a multiple of 1 MiB apart take up to twice as long, even at an
 * odd pitch. */
enum { JUST_OVER = 16 * KIB, WIDE_GAP = 165 * LINE_PAIR };

/* From one message of a band to the next. An even number of rows would undo the odd pitch. */
static int64_t message_stride(Layout layout, int64_t pitch, int64_t rows) {
    int64_t bytes = rows * pitch;
    if (layout.pad == 0 || pitch < SHORTEST_PADDED_ROW || rows == 0 || rows % 2)
        return bytes;
    return bytes + (bytes >= MIB && bytes % MIB < JUST_OVER ? WIDE_GAP : LINE_PAIR);
}

Reshape reshape_between(const Slicing *from, const Slicing *to, Grid grid, Layout layout) {
    const Tiling *a = &from->tiling;
    const Tiling *b = &to->tiling;
    Reshape r = {*from, *b, grid, layout, .group_stride = 1, .group_size = tiling_ranks(a)};
    bool regular = !a->listed && !b->listed;
    if (regular && (a->rows == 1 || a->by_row == b->by_row)) {
        r.group_size = a->columns;
        r.is_regular = a->by_column != b->by_column;
        r.is_stacked = a->by_column == from->across;
    } else if (regular && (a->columns == 1 || a->by_column == b->by_column)) {
        r.group_stride = a->columns;
        r.group_size = a->rows;
        r.is_regular = true;
        r.is_stacked = a->by_row == from->across;
    } else {
        r.is_stacked = a->whole[(from->across + 1) % AXES] && a->whole[(from->across + 2) % AXES];
    }
    r.is_stacked &= !layout.aggregated;
    r.has_bands = r.is_stacked && has_planes(from) && has_planes(to) && to->across == from->down;
    return r;
}

Group group_of(const Reshape *r, int rank) {
    int me = rank / r->group_stride % r->group_size;
    return (Group){rank - me * r->group_stride, r->group_stride, r->group_size, me};
}

int64_t most_units(const Reshape *r, int rank) {
    Group group = group_of(r, rank);
    int64_t most = 0;
    for (int member = 0; member < (r->from.tiling.listed ? group.size : 1); member++)
        most = max64(most, unit_count(&r->from, tiling_box(&r->from.tiling, r->grid,
                                                           group_rank(group, member))));
    return most;
}

static bool divides(const Tiling *tiling, Grid grid) {
    return grid.n[tiling->by_row] % tiling->rows == 0 &&
           grid.n[tiling->by_column] % tiling->columns == 0;
}

bool has_equal_links(const Reshape *r) {
    return r->is_regular && divides(&r->from.tiling, r->grid) && divides(&r->to, r->grid);
}

/* Lays out `box` as one of a stack of links that is `depth` deep, after the first `before`. */
static void lay_out(const Reshape *r, Box box, int64_t before, int64_t depth, Link *link) {
    int64_t rows = box.on[r->from.down].count;
    int64_t pitch = row_pitch(r->layout, box.on[X].count);
    int64_t stride = r->from.across == X    ? rows * r->layout.element_bytes
                     : has_planes(&r->from) ? rows * pitch
                                            : pitch;
    link->box = box;
    link->pitch = pitch;
    link->band_rows = r->has_bands ? min64(rows, r->layout.message_rows) : rows;
    if (r->has_bands)
        stride = message_stride(r->layout, pitch, link->band_rows);
    link->band_stride = depth * stride;
    link->full = (Band){before * stride, stride};
    stride = message_stride(r->layout, pitch, rows % link->band_rows);
    link->last = (Band){rows / link->band_rows * link->band_stride + before * stride, stride};
}

/* Of a link that lands alone. */
static int64_t bytes_of(const Reshape *r, const Link *link) {
    return link->last.offset + link->box.on[r->from.across].count * link->last.stride;
}

bool link_between(const Reshape *r, int source, int target, Link *link) {
    Box sent = tiling_box(&r->from.tiling, r->grid, source);
    Box box = box_intersection(sent, tiling_box(&r->to, r->grid, target));
    if (!box_volume(box))
        return false;
    link->origin = sent.on[r->from.across].start;
    lay_out(r, box, 0, box.on[r->from.across].count, link);
    return true;
}

/* Of the links to `target` from the members before `end`, one after another. */
static int64_t bytes_before(const Reshape *r, int end, int target) {
    Group group = group_of(r, target);
    int64_t bytes = 0;
    Link link;
    for (int member = 0; member < end; member++)
        if (link_between(r, group_rank(group, member), target, &link))
            bytes += bytes_of(r, &link);
    return bytes;
}

void place_link(const Reshape *r, int source, int target, const Link *like, Link *link) {
    if (r->is_stacked) {
        Range stack = tiling_box(&r->to, r->grid, target).on[r->from.across];
        lay_out(r, link->box, link->box.on[r->from.across].start - stack.start, stack.count, link);
    } else if (like && r->is_regular && same_shape(like->box, link->box)) {
        link->full.offset = like->full.offset;
    } else {
        link->full.offset = bytes_before(r, group_of(r, source).me, target);
    }
}

int64_t landing_bytes(const Reshape *r, int rank) {
    Box box = tiling_box(&r->to, r->grid, rank);
    if (!r->is_stacked || !box_volume(box))
        return bytes_before(r, r->group_size, rank);
    Link all;
    lay_out(r, box, 0, box.on[r->from.across].count, &all);
    return bytes_of(r, &all);
}

/* The part of a link that lies in these units, along `across`. */
static Range part_in(const Reshape *r, const Link *link, Range units) {
    int64_t thickness = r->from.thickness;
    return range_intersection(
        link->box.on[r->from.across],
        (Range){link->origin + units.start * thickness, units.count * thickness});
}

Link link_part(const Reshape *r, const Link *link, Range units) {
    Link part = *link;
    part.box.on[r->from.across] = part_in(r, link, units);
    return part;
}

Range link_span(const Reshape *r, const Link *link, Range units) {
    Range part = part_in(r, link, units);
    int64_t before = part.count ? part.start - link->box.on[r->from.across].start : 0;
    return (Range){link->full.offset + before * link->full.stride, part.count * link->full.stride};
}

int64_t link_messages(const Reshape *r, const Link *link) {
    Range part = link->box.on[r->from.across];
    int64_t first = (part.start - link->origin) / r->from.thickness;
    int64_t end = ceil_div(part.start + part.count - link->origin, r->from.thickness);
    if (r->from.across != r->from.down)
        return (end - first) * ceil_div(link->box.on[r->from.down].count, r->layout.message_rows);
    int64_t count = 0;
    for (int64_t unit = first; unit < end; unit++)
        count += ceil_div(part_in(r, link, (Range){unit, 1}).count, r->layout.message_rows);
    return count;
}

Box largest_message(const Reshape *r, const Link *link) {
    Box box = link->box;
    box.on[r->from.across].count = min64(box.on[r->from.across].count, r->from.thickness);
    box.on[r->from.down].count = min64(box.on[r->from.down].count, r->layout.message_rows);
    return box;
}

/* The band of a row of the link, with the offset of that row. */
static Band band_at(const Reshape *r, const Link *link, int64_t row, int64_t pitch) {
    if (row < link->band_rows)
        return (Band){link->full.offset + row * pitch, link->full.stride};
    int64_t index = row / link->band_rows;
    int64_t within = (row - index * link->band_rows) * pitch;
    if ((index + 1) * link->band_rows > link->box.on[r->from.down].count)
        return (Band){link->last.offset + within, link->last.stride};
    return (Band){link->full.offset + index * link->band_stride + within, link->full.stride};
}

bool message_at(const Reshape *r, const Link *link, int64_t unit, int64_t row, Message *message) {
    Axis across = r->from.across;
    Range part = part_in(r, link, (Range){unit, 1});
    Range rows = across == r->from.down ? part : link->box.on[r->from.down];
    Range columns = across == X ? part : link->box.on[X];
    if (!part.count || row >= rows.count)
        return false;
    int64_t count = min64(r->layout.message_rows, rows.count - row);
    int64_t row_bytes = columns.count * r->layout.element_bytes;
    int64_t pitch = across == X ? row_bytes : link->pitch;
    Band band = band_at(r, link, row, pitch);
    *message =
        (Message){.link = link,
                  .unit = unit,
                  .rows = {rows.start + row, count},
                  .columns = columns,
                  .offset = band.offset + (part.start - link->box.on[across].start) * band.stride,
                  .pitch = pitch,
                  .bytes = (count - 1) * pitch + row_bytes};
    return true;
}

/* `part` lies in the link, and if that has strips of columns, in the one that has `columns`. */
static Patch patch_of(const Reshape *r, const Link *link, Box part, Range columns, Axis down,
                      char *array) {
    Axis across = r->from.across;
    Axis sent_down = r->from.down;
    int element_bytes = r->layout.element_bytes;
    int64_t pitch = across == X ? columns.count * element_bytes : link->pitch;
    int64_t row =
        across == sent_down ? 0 : part.on[sent_down].start - link->box.on[sent_down].start;
    int64_t depth = (across == X ? columns : part.on[across]).start - link->box.on[across].start;
    Band band = band_at(r, link, row, pitch);
    return (Patch){.rows = part.on[down],
                   .bytes = {part.on[X].start * element_bytes, part.on[X].count * element_bytes},
                   .address = array + band.offset + depth * band.stride +
                              (part.on[X].start - columns.start) * element_bytes,
                   .pitch = down == across ? band.stride : pitch};
}

int64_t link_patches(const Reshape *r, const Link *link, Box box, Axis down, char *array,
                     Patch *patches) {
    Box common = box_intersection(box, link->box);
    if (!box_volume(common))
        return 0;
    Range strips = {0, 1};
    if (r->from.across == X) {
        int64_t first = common.on[X].start - link->origin;
        strips.start = first / r->from.thickness;
        strips.count = ceil_div(first + common.on[X].count, r->from.thickness) - strips.start;
    }
    for (int64_t i = 0; patches && i < strips.count; i++) {
        Range columns =
            r->from.across == X ? part_in(r, link, (Range){strips.start + i, 1}) : link->box.on[X];
        Box part = common;
        part.on[X] = range_intersection(common.on[X], columns);
        patches[i] = patch_of(r, link, part, columns, down, array);
        patches[i].rows.start -= box.on[down].start;
        patches[i].bytes.start -= box.on[X].start * r->layout.element_bytes;
    }
    return strips.count;
}
