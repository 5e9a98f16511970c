/* Properties of shares and schedules, on seeded random plans and on the largest classes. */
#include "base/scramble.h"
#include "check.h"
#include "nas/problem.h"
#include "plan/plan.h"
#include "runtime/allocate.h"

#include <string.h>

static int64_t draw(uint64_t *seed, int64_t least, int64_t most) {
    return least + (int64_t)(scramble((*seed)++) % (uint64_t)(most - least + 1));
}

static void check_shares(int64_t n, int parts) {
    int64_t next = 0;
    for (int part = 0; part < parts; part++) {
        Share share = share_of(n, parts, part);
        CHECK(share.start == next && share.count <= share_of(n, parts, 0).count);
        CHECK(share.count == n / parts || share.count == n / parts + 1);
        next += share.count;
        CHECK(share.count == 0 || (share_owner(n, parts, share.start) == part &&
                                   share_owner(n, parts, next - 1) == part));
    }
    CHECK(next == n);
}

/* An element's linear index in the grid, plus one so that 0 can mean "nothing here". */
static int64_t identity(const Plan *plan, Direction direction, int pass_index, int64_t plane,
                        int64_t row, int64_t column) {
    const Pass *pass = &plan->transforms[direction].passes[pass_index];
    const int64_t *n = plan->settings.grid.n;
    bool spectrum = pass_index == (direction == FORWARD ? plan->pass_count - 1 : 0);
    plane += pass->planes.start;
    row += pass->rows.start;
    return 1 + pass->columns.start + column +
           n[X] * (spectrum ? plane + n[Y] * row : row + n[Y] * plane);
}

typedef struct {
    int ranks;
    Plan *plans;
    Direction direction;
    int index;
    int64_t **landed; /* by rank: the identity in each element of its array */
} Stage;

static const Redistribution *redistribution_of(const Stage *stage, int rank) {
    return &stage->plans[rank].transforms[stage->direction].redistributions[stage->index];
}

static int64_t land(const Stage *stage, int rank, const Message *message) {
    const Plan *plan = &stage->plans[rank];
    int64_t element = plan->settings.layout.element_bytes;
    int64_t *array =
        stage->landed[group_rank(redistribution_of(stage, rank)->group, message->target)];
    CHECK(message->offset >= 0 && message->offset + message->bytes <= plan->array_bytes);
    CHECK(message->bytes <= plan->slot_bytes);
    for (int64_t at = 0; at < message->bytes; at += element) {
        int64_t *cell = &array[(message->offset + at) / element];
        int64_t column = at % message->pitch / element;
        CHECK(*cell == 0); /* not even padding may overlap another message */
        *cell = column >= message->columns.count
                    ? -1
                    : identity(plan, stage->direction, stage->index, message->plane,
                               message->rows.start + at / message->pitch,
                               message->columns.start + column);
    }
    return message->rows.count * message->columns.count;
}

/* Each receiver must expect a sender's messages in the order in which they leave. */
static int64_t send_all(const Stage *stage, int rank) {
    const Redistribution *r = redistribution_of(stage, rank);
    Cursor *expected = allocate(r->group.size, sizeof *expected);
    int64_t elements = 0;
    Message message;
    for (int64_t plane = 0; plane < planes_sent(r, r->group.me); plane++)
        for (Cursor cursor = {plane}; next_outgoing(r, &cursor, &message);) {
            elements += land(stage, rank, &message);
            Message arrival;
            do
                CHECK(next_incoming(redistribution_of(stage, group_rank(r->group, message.target)),
                                    &expected[message.target], &arrival));
            while (arrival.source != message.source);
            CHECK(arrival.offset == message.offset && arrival.bytes == message.bytes);
        }
    free(expected);
    const Plan *plan = &stage->plans[rank];
    int64_t send_array = 0;
    for (int target = 0; target < r->group.size; target++)
        if (target != r->group.me || r->group.size >= LARGE_GROUP)
            send_array += block_bytes(r, r->group.me, target);
    CHECK(plan->settings.algorithm != EXCHANGE ||
          plan->send_offset + send_array <= plan->signal_offset);
    return elements;
}

static void check_received(const Stage *stage, int rank) {
    const Plan *plan = &stage->plans[rank];
    const Pass *pass = &plan->transforms[stage->direction].passes[stage->index + 1];
    for (int64_t plane = 0; plane < pass->planes.count; plane++)
        for (int64_t row = 0; row < pass->rows.count; row++)
            for (int64_t column = 0; column < pass->columns.count; column++) {
                int64_t offset = landed_element(redistribution_of(stage, rank), plane, row, column);
                CHECK(stage->landed[rank][offset / plan->settings.layout.element_bytes] ==
                      identity(plan, stage->direction, stage->index + 1, plane, row, column));
            }
}

static void check_every_element_arrives_once(PlanSettings settings) {
    Stage stage = {.ranks = settings.process_rows * settings.process_columns};
    stage.plans = allocate(stage.ranks, sizeof *stage.plans);
    stage.landed = allocate(stage.ranks, sizeof *stage.landed);
    for (int rank = 0; rank < stage.ranks; rank++) {
        stage.plans[rank] = plan_create(settings, rank);
        CHECK(plan_messages(&stage.plans[rank], FORWARD).count <=
              plan_messages(&stage.plans[0], FORWARD).count);
    }
    for (stage.direction = FORWARD; stage.direction < DIRECTIONS; stage.direction++)
        for (stage.index = 0; stage.index + 1 < stage.plans[0].pass_count; stage.index++) {
            int64_t sent = 0;
            for (int rank = 0; rank < stage.ranks; rank++)
                stage.landed[rank] = allocate(stage.plans[0].array_bytes, 1);
            for (int rank = 0; rank < stage.ranks; rank++)
                sent += send_all(&stage, rank);
            CHECK(sent == grid_elements(complex_grid(settings.grid, settings.real)));
            for (int rank = 0; rank < stage.ranks; rank++) {
                check_received(&stage, rank);
                free(stage.landed[rank]);
            }
        }
    free(stage.landed);
    free(stage.plans);
}

static PlanSettings random_settings(uint64_t *seed) {
    PlanSettings settings = {.process_rows = (int)max64(1, draw(seed, -1, 4)),
                             .process_columns = (int)draw(seed, 1, 8)};
    settings.grid.n[X] = draw(seed, 0, 3) ? draw(seed, 1, 9) : draw(seed, 60, 200);
    settings.grid.n[Y] = draw(seed, 1, 13);
    settings.grid.n[Z] = draw(seed, 1, 13);
    settings.algorithm = (Algorithm)draw(seed, EXCHANGE, PENCILS);
    settings.layout.element_bytes = 8 * (int)draw(seed, 1, 2);
    settings.real = draw(seed, 0, 1);
    settings.own_arrays = draw(seed, 0, 1);
    settings.layout.pad = draw(seed, AUTOMATIC_PAD, 2);
    settings.layout.batch = settings.algorithm == PENCILS ? draw(seed, 1, 4) : WHOLE_SHARE;
    return settings;
}

/* At each step of a plane every rank has another target, and what lands on a rank tiles its array.
 */
static void check_large(Grid grid, int ranks, int64_t batch) {
    PlanSettings settings = {.grid = grid,
                             .process_rows = 1,
                             .process_columns = ranks,
                             .algorithm = SLABS,
                             .layout = {sizeof(Complex), 0, batch}};
    Plan plan = plan_create(settings, 0);
    Redistribution r = plan.transforms[FORWARD].redistributions[0];
    char *targeted = allocate(ranks, 1);
    for (int step = 0; step < ranks; step += 1 + ranks / 16) {
        memset(targeted, 0, (size_t)ranks);
        for (r.group.me = 0; r.group.me < ranks; r.group.me++) {
            Message message;
            CHECK(next_outgoing(&r, &(Cursor){.step = step}, &message) &&
                  !targeted[message.target]++);
        }
    }
    free(targeted);
    r.group.me = ranks - 1;
    int64_t row_bytes = grid.n[X] * (int64_t)sizeof(Complex);
    int64_t rows = share_of(grid.n[Y], ranks, r.group.me).count * grid.n[Z];
    char *filled = allocate(rows, 1);
    int64_t total = 0;
    Message message;
    for (Cursor cursor = {0}; next_incoming(&r, &cursor, &message); total += message.bytes)
        for (int64_t row = message.offset / row_bytes;
             row < (message.offset + message.bytes) / row_bytes; row++)
            CHECK(row < rows && !filled[row]++);
    CHECK(total == rows * row_bytes && total <= plan.array_bytes);
    free(filled);
}

int main(void) {
    uint64_t seed = 2006;
    for (int i = 0; i < 500; i++) {
        check_shares(draw(&seed, 1, i % 2 ? 40 : INT64_C(1) << 44), (int)draw(&seed, 1, 60));
        check_every_element_arrives_once(random_settings(&seed));
    }
    for (int c = NAS_CLASS_COUNT - 4; c < NAS_CLASS_COUNT; c++) {
        Grid grid = nas_classes[c].grid;
        const int ranks[] = {3, 7, 256, (int)grid.n[Z]};
        for (int i = 0; i < COUNT_OF(ranks); i++) {
            check_large(grid, ranks[i], WHOLE_SHARE);
            check_large(grid, ranks[i], 1);
        }
    }
    return 0;
}
