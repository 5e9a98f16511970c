#include "plan/redistribution.h"

#include "base/padding.h"

#include <assert.h>

int64_t row_pitch(Layout layout, int64_t width) {
    int64_t bytes = width * layout.element_bytes;
    if (layout.pad != AUTOMATIC_PAD)
        return width ? bytes + layout.pad * layout.element_bytes : 0;
    return padded_row_bytes(bytes);
}

/* Columns whose rows lie just over a multiple of 1 MiB apart take up to twice as long, even at an
 * odd pitch. */
enum { JUST_OVER = 16 * KIB, WIDE_GAP = 165 * LINE_PAIR };

/* From one landed message to the next. An even number of rows would undo the odd pitch. */
static int64_t message_stride(Layout layout, int64_t width, int64_t rows) {
    int64_t pitch = row_pitch(layout, width);
    int64_t bytes = rows * pitch;
    if (layout.pad == 0 || pitch < SHORTEST_PADDED_ROW || rows == 0 || rows % 2)
        return bytes;
    return bytes + (bytes >= MIB && bytes % MIB < JUST_OVER ? WIDE_GAP : LINE_PAIR);
}

int64_t planes_sent(const Redistribution *r, int source) {
    return r->kind == TRADE ? share_of(r->planes, r->group.size, source).count : r->planes;
}

Share rows_sent(const Redistribution *r, int source, int target) {
    if (r->kind == SPLIT)
        return (Share){0, share_of(r->rows, r->group.size, source).count};
    return share_of(r->rows, r->group.size, target);
}

Share columns_sent(const Redistribution *r, int source, int target) {
    if (r->kind == SPLIT)
        return share_of(r->width, r->group.size, target);
    return (Share){0, r->kind == JOIN ? share_of(r->width, r->group.size, source).count : r->width};
}

/* `row` is one of the sender's rows for `target`, which makes it one of the target's planes.
 * Batches lie one after another, each with a message from every plane of the senders. Only the last
 * batch can be short. */
static int64_t traded_offset(const Redistribution *r, int target, int64_t senders_plane,
                             int64_t row) {
    int64_t batch = r->layout.batch;
    assert(r->kind == TRADE && batch >= 1);
    int64_t full_batches = row / batch;
    int64_t rows =
        min64(batch, share_of(r->rows, r->group.size, target).count - full_batches * batch);
    int64_t before =
        full_batches ? full_batches * r->planes * message_stride(r->layout, r->width, batch) : 0;
    return before + senders_plane * message_stride(r->layout, r->width, rows) +
           row % batch * row_pitch(r->layout, r->width);
}

/* Where a source's block starts after a SPLIT or JOIN. Member `size` starts at the end. */
static int64_t block_offset(const Redistribution *r, int source, int target) {
    int size = r->group.size;
    if (r->kind == SPLIT)
        return r->planes * share_of(r->rows, size, source).start *
               row_pitch(r->layout, columns_sent(r, source, target).count);
    /* The first sources have one more column than the rest. */
    int64_t wider = min64(source, r->width % size);
    int64_t pitches = wider * row_pitch(r->layout, r->width / size + 1) +
                      (source - wider) * row_pitch(r->layout, r->width / size);
    return r->planes * rows_sent(r, source, target).count * pitches;
}

int64_t landing_offset(const Redistribution *r, int source, int target, int64_t plane,
                       int64_t row) {
    if (r->kind == TRADE)
        return traded_offset(r, target, share_of(r->planes, r->group.size, source).start + plane,
                             row);
    int64_t pitch = row_pitch(r->layout, columns_sent(r, source, target).count);
    return block_offset(r, source, target) +
           (plane * rows_sent(r, source, target).count + row) * pitch;
}

int64_t landing_bytes(const Redistribution *r, int target) {
    if (r->kind != TRADE)
        return block_offset(r, r->group.size, target);
    /* Where one more plane would start in the last batch, be that short or empty. */
    int64_t rows = rows_sent(r, 0, target).count;
    return traded_offset(r, target, r->planes, rows - rows % r->layout.batch);
}

int64_t span_bytes(const Redistribution *r, int source, int target, Share planes) {
    int64_t own = planes_sent(r, source);
    return landing_offset(r, source, target, min64(own, planes.start + planes.count), 0) -
           landing_offset(r, source, target, min64(own, planes.start), 0);
}

int64_t block_bytes(const Redistribution *r, int source, int target) {
    return span_bytes(r, source, target, (Share){0, planes_sent(r, source)});
}

/* The next message of the cursor's plane from `source` to `target`. */
static bool next_between(const Redistribution *r, int source, int target, Cursor *cursor,
                         Message *message) {
    Share rows = rows_sent(r, source, target);
    Share columns = columns_sent(r, source, target);
    if (cursor->row >= rows.count || columns.count == 0 || cursor->plane >= planes_sent(r, source))
        return false;
    int64_t count = min64(r->layout.batch, rows.count - cursor->row);
    int64_t pitch = row_pitch(r->layout, columns.count);
    *message = (Message){
        .source = source,
        .target = target,
        .plane = cursor->plane,
        .rows = {rows.start + cursor->row, count},
        .columns = columns,
        .offset = landing_offset(r, source, target, cursor->plane, cursor->row),
        .pitch = pitch,
        .bytes = (count - 1) * pitch + columns.count * r->layout.element_bytes,
    };
    cursor->row += count;
    return true;
}

bool next_outgoing(const Redistribution *r, Cursor *cursor, Message *message) {
    Group group = r->group;
    for (; cursor->step < group.size; cursor->step++, cursor->row = 0)
        if (next_between(r, group.me, (group.me + 1 + cursor->step) % group.size, cursor, message))
            return true;
    return false;
}

/* The mirror of next_outgoing: at its step s, the member s + 1 below this one sends here. */
bool next_incoming(const Redistribution *r, Cursor *cursor, Message *message) {
    Group group = r->group;
    for (; cursor->plane < planes_sent(r, 0); cursor->plane++, cursor->step = 0)
        for (; cursor->step < group.size; cursor->step++, cursor->row = 0) {
            int source = (group.me + group.size - 1 - cursor->step) % group.size;
            if (next_between(r, source, group.me, cursor, message))
                return true;
        }
    return false;
}

static void list_rows(char *first, int64_t stride, int64_t count, char **rows) {
    for (int64_t i = 0; i < count; i++)
        rows[i] = first + i * stride;
}

void landed_rows(const Redistribution *r, char *segment, int64_t plane, char **rows) {
    assert(r->kind != JOIN); /* whose rows lie in pieces */
    char *array = segment + r->landing_array;
    int me = r->group.me;
    if (r->kind == TRADE) {
        int64_t first = traded_offset(r, me, 0, plane);
        list_rows(array + first, traded_offset(r, me, 1, plane) - first, r->planes, rows);
        return;
    }
    for (int source = 0; source < r->group.size; source++) {
        Share share = share_of(r->rows, r->group.size, source);
        list_rows(array + landing_offset(r, source, me, plane, 0),
                  row_pitch(r->layout, columns_sent(r, source, me).count), share.count,
                  rows + share.start);
    }
}

int64_t landed_element(const Redistribution *r, int64_t plane, int64_t row, int64_t column) {
    int size = r->group.size;
    int me = r->group.me;
    if (r->kind == TRADE)
        return traded_offset(r, me, row, plane) + column * r->layout.element_bytes;
    int source =
        r->kind == SPLIT ? share_owner(r->rows, size, row) : share_owner(r->width, size, column);
    if (r->kind == SPLIT)
        row -= share_of(r->rows, size, source).start;
    else
        column -= share_of(r->width, size, source).start;
    return landing_offset(r, source, me, plane, row) + column * r->layout.element_bytes;
}
