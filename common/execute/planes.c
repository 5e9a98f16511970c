#include "execute/planes.h"

#include <assert.h>
#include <string.h>

void copy_landed_row(const Executor *executor, const Redistribution *landed, int64_t plane,
                     int64_t row, Share part, char *buffer, bool into_array) {
    assert(landed->kind != SPLIT);
    int pieces = landed->kind == JOIN ? landed->group.size : 1;
    int64_t element_bytes = landed->layout.element_bytes;
    char *array = executor->segment + landed->landing_array;
    for (int64_t at = part.start, end = part.start + part.count; at < end;) {
        Share piece =
            share_of(landed->width, pieces, share_owner(landed->width, pieces, at / element_bytes));
        int64_t bytes = min64((piece.start + piece.count) * element_bytes, end) - at;
        char *place =
            array + landed_element(landed, plane, row, at / element_bytes) + at % element_bytes;
        memcpy(into_array ? place : buffer, into_array ? buffer : place, (size_t)bytes);
        buffer += bytes;
        at += bytes;
    }
}

static void list_landed(void *state, int64_t plane, char **rows) {
    const PlaneStore *store = state;
    landed_rows(store->landed, store->executor->segment, plane, rows);
}

static Share whole_row(const PlaneStore *store) {
    return (Share){0, store->landed->width * store->landed->layout.element_bytes};
}

static void fetch_pieces(void *state, int64_t plane, int64_t row, char *buffer) {
    const PlaneStore *store = state;
    copy_landed_row(store->executor, store->landed, plane, row, whole_row(store), buffer, false);
}

static void store_pieces(void *state, int64_t plane, int64_t row, char *buffer) {
    const PlaneStore *store = state;
    copy_landed_row(store->executor, store->landed, plane, row, whole_row(store), buffer, true);
}

Planes landed_planes(PlaneStore *store, const Executor *executor, const Redistribution *landed,
                     bool as_output) {
    *store = (PlaneStore){.executor = executor, .landed = landed};
    if (landed->kind == JOIN)
        return (Planes){.copy_row = as_output ? store_pieces : fetch_pieces, .state = store};
    return (Planes){.list_rows = list_landed, .state = store};
}

static void list_box(void *state, int64_t plane, char **rows) {
    const PlaneStore *store = state;
    for (int64_t row = 0; row < store->box.rows.count; row++)
        rows[row] = store->end.array + (plane * store->box.rows.count + row) * store->box.pitch;
}

static void ask_source(void *state, int64_t plane, int64_t row, char *buffer) {
    const PlaneStore *store = state;
    store->end.source(store->end.state, store->box.rows.start + row,
                      store->box.planes.start + plane, buffer);
}

Planes callers_planes(PlaneStore *store, const Executor *executor, End end, Direction direction,
                      bool as_output) {
    *store =
        (PlaneStore){.executor = executor, .end = end, .box = plan_box(&executor->plan, direction)};
    if (end.source)
        return (Planes){.copy_row = ask_source, .state = store};
    return (Planes){.list_rows = list_box, .state = store, .elsewhere = as_output};
}
