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

static Share list_piece(void *state, int64_t plane, int piece, char **rows) {
    const PlaneStore *store = state;
    const Redistribution *landed = store->landed;
    Share columns = share_of(landed->width, landed->group.size, piece);
    char *array = store->executor->segment + landed->landing_array;
    for (int64_t row = 0; columns.count && row < rows_sent(landed, piece, landed->group.me).count;
         row++)
        rows[row] = array + landed_element(landed, plane, row, columns.start);
    int element_bytes = landed->layout.element_bytes;
    return (Share){columns.start * element_bytes, columns.count * element_bytes};
}

int mirror_count(const Plan *plan) {
    if (!plan->settings.own_arrays && plan->pass_count > 2)
        return 0;
    return 1 + plan->settings.own_arrays + plan->settings.pipeline;
}

int mirror_of(const Plan *plan, int64_t landing_array) {
    int count = mirror_count(plan);
    if (plan->settings.pipeline && landing_array == plan->spare_array)
        return count ? count - 1 : NO_MIRROR;
    int64_t index = landing_array / plan->array_bytes;
    return index < count - plan->settings.pipeline ? (int)index : NO_MIRROR;
}

OwnShare own_share(const Plan *plan, const Redistribution *sent) {
    Group group = sent->group;
    if (plan->pass_count > 2)
        return (OwnShare){.mirror = NO_MIRROR};
    return (OwnShare){.mirror = mirror_of(plan, sent->landing_array),
                      .rows = rows_sent(sent, group.me, group.me),
                      .first_row = share_of(sent->planes, group.size, group.me).start};
}

Planes landed_planes(PlaneStore *store, const Executor *executor, const Redistribution *landed,
                     bool as_output) {
    *store = (PlaneStore){.executor = executor, .landed = landed};
    Planes planes = {.state = store,
                     .home = IN_OWN_ARRAY,
                     .mirror = mirror_of(&executor->plan, landed->landing_array)};
    if (executor->plan.pass_count == 2)
        planes.own_rows = share_of(landed->planes, landed->group.size, landed->group.me);
    if (landed->kind == JOIN) {
        planes.copy_row = as_output ? store_pieces : fetch_pieces;
        planes.list_part = list_piece;
        planes.parts = landed->group.size;
    } else {
        planes.list_rows = list_landed;
    }
    return planes;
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
    const Box *box = &store->box;
    Planes planes = {.state = store,
                     .mirror = NO_MIRROR,
                     .row_bytes = box->columns.count * box->element_bytes,
                     .pitch = box->pitch,
                     .first_plane = box->planes.start,
                     .first_row = box->rows.start};
    if (end.source) {
        planes.home = IN_A_SOURCE;
        planes.copy_row = ask_source;
    } else if (end.on_device) {
        planes.home = IN_DEVICE_ARRAY;
        planes.device_array = end.array;
    } else {
        planes.home = IN_HOST_ARRAY;
        planes.list_rows = list_box;
        planes.elsewhere = as_output;
    }
    return planes;
}
