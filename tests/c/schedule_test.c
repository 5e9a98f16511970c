/* Properties of schedules, on seeded random plans and on the largest classes. */
#include "base/scramble.h"
#include "check.h"
#include "execute/neighbours.h"
#include "nas/problem.h"
#include "plan/blocks.h"
#include "plan/plan.h"
#include "plan/traffic.h"
#include "runtime/allocate.h"

#include <string.h>

enum { MOST_RANKS = 32 };

static int64_t draw(uint64_t *seed, int64_t least, int64_t most) {
    return least + (int64_t)(scramble((*seed)++) % (uint64_t)(most - least + 1));
}

/* Never 0, which means "nothing here". */
static int64_t identity(Box unit, Axis down, int64_t row, int64_t column) {
    unit.on[down].start += row;
    return 1 + unit.on[X].start + column + 1000 * (unit.on[Y].start + 10000 * unit.on[Z].start);
}

typedef struct {
    const Plan *plan;
    const Step *step;
    const Buffers *buffers;
    int element_bytes;
    Schedule schedules[MOST_RANKS];
    int64_t *landed[MOST_RANKS]; /* the identity in each element of a rank's array */
} Trial;

static void land(const Trial *trial, const Schedule *sender, const Message *message) {
    const Slicing *slicing = &trial->step->slicing;
    int64_t *array = trial->landed[group_rank(sender->group, message->link->member)];
    CHECK(message->offset >= 0 && message->offset + message->bytes <= trial->plan->array_bytes);
    CHECK(sender->chunks || message->bytes <= trial->buffers->bytes);
    Box unit = unit_of(slicing, sender->sent, message->unit);
    for (int64_t at = 0; at < message->bytes; at += trial->element_bytes) {
        int64_t *cell = &array[(message->offset + at) / trial->element_bytes];
        int64_t column = at % message->pitch / trial->element_bytes;
        CHECK(*cell == 0); /* not even padding may overlap another message */
        *cell = column >= message->columns.count
                    ? -1
                    : identity(unit, slicing->down, message->rows.start + at / message->pitch,
                               message->columns.start + column);
    }
}

/* Each receiver must expect the messages in the order in which they are sent. */
static void send_all(const Trial *trial, int rank) {
    const Schedule *sender = &trial->schedules[rank];
    Cursor expected[MOST_RANKS] = {0};
    Message message;
    for (int64_t unit = 0; unit < unit_count(&trial->step->slicing, sender->sent); unit++)
        for (Cursor cursor = {unit}; next_outgoing(sender, &cursor, &message);) {
            land(trial, sender, &message);
            int target = group_rank(sender->group, message.link->member);
            Message arrival;
            do
                CHECK(next_incoming(&trial->schedules[target], &expected[target], &arrival));
            while (arrival.link->member != sender->group.me);
            CHECK(arrival.offset == message.offset && arrival.bytes == message.bytes);
        }
}

static const Block *row_for(const Schedule *schedule, BlockTable table, int member) {
    for (int peer = 0; peer < table.peers; peer++)
        if (block_at(schedule, table, peer, 0)->member == member)
            return block_at(schedule, table, peer, 0);
    return NULL;
}

/* A rank's rows must lie within the block that their leader knows. */
static void fill_blocks(const Trial *trial, int rank) {
    const Schedule *sender = &trial->schedules[rank];
    Message message;
    for (int64_t unit = 0; unit < unit_count(&trial->step->slicing, sender->sent); unit++)
        for (Cursor cursor = {unit}; next_outgoing(sender, &cursor, &message);) {
            land(trial, sender, &message);
            int64_t chunk = unit / sender->chunk_units;
            const Block *mine = block_at(sender, sender->blocks_out, message.link->peer, chunk);
            const Schedule *leader = &trial->schedules[group_rank(sender->group, mine->leader)];
            const Block *led = row_for(leader, leader->blocks_out, message.link->member);
            CHECK(led && chunk < sender->chunks && memcmp(mine, led + chunk, sizeof *mine) == 0);
            CHECK(message.offset >= mine->offset &&
                  message.offset + message.bytes <= mine->offset + mine->bytes);
        }
}

/* Each block that a rank leads must be expected, and have a place of its own in the send buffer. */
static void send_blocks(const Trial *trial, int rank) {
    const Schedule *sender = &trial->schedules[rank];
    char *taken = allocate(trial->buffers->bytes + 1, 1);
    for (int64_t chunk = 0; chunk < sender->chunks; chunk++) {
        if (has_ring(&sender->reshape))
            memset(taken, 0, (size_t)trial->buffers->bytes);
        for (int peer = 0; peer < sender->blocks_out.peers; peer++) {
            const Block *block = block_at(sender, sender->blocks_out, peer, chunk);
            if (block->leader != sender->group.me || block->source == NO_SOURCE)
                continue;
            const Schedule *target = &trial->schedules[group_rank(sender->group, block->member)];
            const Block *expected = row_for(target, target->blocks_in, sender->group.me);
            CHECK(expected && target->chunks == sender->chunks);
            CHECK(expected[chunk].offset == block->offset && expected[chunk].bytes == block->bytes);
            CHECK(block->source + block->bytes <= trial->buffers->bytes);
            CHECK(!memchr(taken + block->source, 1, (size_t)block->bytes));
            memset(taken + block->source, 1, (size_t)block->bytes);
        }
    }
    free(taken);
}

/* Against a count of the messages themselves, where they are no blocks. */
static void check_traffic(const Trial *trial, int rank) {
    const Schedule *sender = &trial->schedules[rank];
    Traffic counted = {0};
    Message m;
    for (int64_t unit = 0; unit < unit_count(&trial->step->slicing, sender->sent); unit++)
        for (Cursor cursor = {unit}; next_outgoing(sender, &cursor, &m); counted.messages++)
            counted.bytes += m.rows.count * m.columns.count * trial->element_bytes;
    Traffic traffic = traffic_of(sender, NULL);
    CHECK(traffic.bytes == counted.bytes &&
          (sender->chunks || traffic.messages == counted.messages));
}

static void check_received(const Trial *trial, int rank) {
    const Schedule *receiver = &trial->schedules[rank];
    const Slicing *slicing = &trial->step[1].slicing;
    int64_t found = 0;
    char *array = allocate(trial->plan->array_bytes, 1);
    for (int64_t i = 0; i < unit_count(slicing, receiver->landed); i++) {
        Box unit = unit_of(slicing, receiver->landed, i);
        Patch patches[1024];
        int64_t count = landed_patches(receiver, unit, slicing->down, array, patches);
        CHECK(count <= most_patches(&receiver->reshape, rank));
        for (const Patch *patch = patches; patch < patches + count; patch++)
            for (int64_t row = 0; row < patch->rows.count; row++)
                for (int64_t at = 0; at < patch->bytes.count; at += trial->element_bytes, found++) {
                    int64_t offset = patch->address - array + row * patch->pitch + at;
                    CHECK(trial->landed[rank][offset / trial->element_bytes] ==
                          identity(unit, slicing->down, patch->rows.start + row,
                                   (patch->bytes.start + at) / trial->element_bytes));
                }
    }
    CHECK(found == box_volume(receiver->landed));
    free(array);
}

static void check_round(const Plan *plan, Direction direction, int index, int ranks, Nodes nodes) {
    const Reshape *reshape = &plan->reshapes[reshape_index(plan, direction, index)];
    const Buffers *buffers = &plan->buffers[reshape_index(plan, direction, index)];
    Trial trial = {plan, step_at(plan, direction, index), buffers, reshape->layout.element_bytes};
    CHECK(plan->send_offset + buffers->count * buffers->bytes <= plan->signal_offset);
    for (int rank = 0; rank < ranks; rank++) {
        CHECK(schedule_create(&trial.schedules[rank], reshape, rank, nodes));
        CHECK(trial.schedules[rank].chunks <= most_chunks(reshape, ranks));
        trial.landed[rank] = allocate(plan->array_bytes / trial.element_bytes, sizeof(int64_t));
    }
    for (int rank = 0; rank < ranks; rank++) {
        (traits_of(reshape)->in_blocks ? fill_blocks : send_all)(&trial, rank);
        send_blocks(&trial, rank);
        check_traffic(&trial, rank);
    }
    for (int rank = 0; rank < ranks; rank++) {
        check_received(&trial, rank);
        schedule_free(&trial.schedules[rank]);
        free(trial.landed[rank]);
    }
}

/* Stands for a plan's reductions. The first `settled` of them have had every rank's values. */
enum { MOST_REDUCTIONS = 2, MOST_REDUCED = 128 };
typedef struct {
    double largest[MOST_REDUCTIONS][MOST_REDUCED];
    int calls, settled;
} Reductions;

static void keep_largest(void *state, double *values, int count) {
    Reductions *reductions = state;
    int call = reductions->calls++;
    CHECK(call < MOST_REDUCTIONS && count <= MOST_REDUCED);
    double *largest = reductions->largest[call];
    for (int i = 0; call <= reductions->settled && i < count; i++)
        values[i] = largest[i] = values[i] > largest[i] ? values[i] : largest[i];
}

static Plan plan_of_all_ranks(PlanSettings settings, int ranks) {
    Reductions reductions = {0};
    Plan plan;
    do {
        for (int rank = 0; rank == 0 || rank < ranks; rank++) {
            reductions.calls = 0;
            plan = plan_create(settings, &(Peers){rank, keep_largest, &reductions});
        }
    } while (++reductions.settled < reductions.calls);
    return plan;
}

static void check_every_element_arrives_once(PlanSettings settings) {
    int ranks = settings.geometry.process_rows * settings.geometry.process_columns;
    int nodes[MOST_RANKS]; /* uneven, and in no order */
    uint64_t seed = (uint64_t)grid_elements(grid_on(&settings.geometry, FIELD));
    for (int rank = 0; rank < ranks; rank++)
        nodes[rank] = draw(&seed, 0, 3) && rank ? nodes[draw(&seed, 0, rank - 1)] : rank;
    Plan plan = plan_of_all_ranks(settings, ranks);
    for (Direction direction = FORWARD; direction < DIRECTIONS; direction++)
        for (int i = 0; i + 1 < plan.step_count; i++)
            check_round(&plan, direction, i, ranks, (Nodes){nodes});
}

static void cut_at_random(uint64_t *seed, Grid grid, int ranks, Box *boxes) {
    boxes[0] = box_of_grid(grid);
    int64_t only = draw(seed, -2, Z);
    for (int rank = 1; rank < ranks; rank++) {
        Box *old = &boxes[draw(seed, 0, rank - 1)];
        Axis axis = (Axis)(only < 0 ? draw(seed, X, Z) : only);
        int64_t kept = draw(seed, 0, old->on[axis].count);
        boxes[rank] = *old;
        boxes[rank].on[axis] = (Range){old->on[axis].start + kept, old->on[axis].count - kept};
        old->on[axis].count = kept;
    }
}

static PlanSettings random_settings(uint64_t *seed) {
    PlanSettings settings = {.geometry = {.needs_planes = true,
                                          .process_rows = (int)max64(1, draw(seed, -1, 4)),
                                          .process_columns = (int)draw(seed, 1, 8)}};
    int64_t n[AXES];
    n[X] = draw(seed, 0, 3) ? draw(seed, 1, 9) : draw(seed, 60, 200);
    n[Y] = draw(seed, 1, 13);
    n[Z] = draw(seed, 1, 13);
    for (int axis = 0; axis < AXES; axis++)
        settings.geometry.lines[axis] = (Line){.length = n[axis], .modes = n[axis]};
    settings.algorithm = (Algorithm)draw(seed, EXCHANGE, CHUNKS);
    settings.geometry.element =
        one_complex((Precision)draw(seed, PRECISION_SINGLE, PRECISION_DOUBLE));
    settings.geometry.lines[X].halved = draw(seed, 0, 1);
    settings.pad = draw(seed, AUTOMATIC_PAD, 2);
    settings.message_rows = settings.algorithm == PENCILS ? draw(seed, 1, 4) : WHOLE_SHARE;
    return settings;
}

static void vary_geometry(uint64_t *seed, Geometry *geometry, Box boxes[SIDES][MOST_RANKS]) {
    geometry->natural = draw(seed, 0, 1);
    geometry->needs_planes = false;
    if (draw(seed, 0, 3) == 0)
        geometry->lines[Z] = (Line){.length = 1, .modes = 1};
    for (Line *line = geometry->lines; line < geometry->lines + AXES; line++)
        if (draw(seed, 0, 3) == 0)
            line->modes = draw(seed, 1, line->length);
        else if (!line->halved && draw(seed, 0, 5) == 0)
            line->kind = UNTOUCHED;
    for (Side side = FIELD; side < SIDES; side++) {
        cut_at_random(seed, grid_on(geometry, side),
                      geometry->process_rows * geometry->process_columns, boxes[side]);
        geometry->boxes[side] = draw(seed, 0, 1) ? boxes[side] : NULL;
    }
}

/* Of every message's sender, receiver, place and size, in the order of sending. */
static uint64_t digest_messages(const Plan *plan, uint64_t digest) {
    const Geometry *geometry = &plan->settings.geometry;
    for (int rank = 0; rank < geometry->process_rows * geometry->process_columns; rank++)
        for (int i = 0; i < DIRECTIONS * (plan->step_count - 1); i++) {
            Schedule schedule;
            CHECK(schedule_create(&schedule, &plan->reshapes[reshape_index(plan, i % 2, i / 2)],
                                  rank, (Nodes){0}));
            Message m;
            for (int64_t unit = 0; unit < schedule.most_units; unit++)
                for (Cursor cursor = {unit}; next_outgoing(&schedule, &cursor, &m);) {
                    const int64_t values[] = {rank, group_rank(schedule.group, m.link->member),
                                              m.offset, m.bytes};
                    for (int k = 0; k < COUNT_OF(values); k++)
                        digest = scramble(digest + (uint64_t)values[k]);
                }
            schedule_free(&schedule);
        }
    return digest;
}

/* Results stay comparable only while the FT programs send what version 0.1 sent. */
static void check_messages_are_the_released_ones(void) {
    uint64_t seed = 1;
    uint64_t digest = 0;
    for (int i = 0; i < 2000; i++) {
        Plan plan = plan_create(random_settings(&seed), NULL);
        digest = digest_messages(&plan, digest);
    }
    CHECK(digest == UINT64_C(0x2A5EBB2D97A44359));
}

/* What lands on a rank tiles its array. */
static void check_large(Grid grid, int ranks, int64_t batch) {
    PlanSettings settings = {.geometry = {.element = one_complex(PRECISION_DOUBLE),
                                          .process_rows = 1,
                                          .process_columns = ranks},
                             .algorithm = SLABS,
                             .message_rows = batch};
    for (int axis = 0; axis < AXES; axis++)
        settings.geometry.lines[axis] = (Line){.length = grid.n[axis], .modes = grid.n[axis]};
    Plan plan = plan_create(settings, NULL);
    Schedule schedule;
    CHECK(schedule_create(&schedule, &plan.reshapes[0], ranks - 1, (Nodes){0}));
    int64_t row_bytes = grid.n[X] * (int64_t)sizeof(Complex);
    int64_t rows = share_of(grid.n[Y], ranks, ranks - 1).count * grid.n[Z];
    char *filled = allocate(rows, 1);
    int64_t total = 0;
    Message message;
    for (Cursor cursor = {0}; next_incoming(&schedule, &cursor, &message); total += message.bytes)
        for (int64_t row = message.offset / row_bytes;
             row < (message.offset + message.bytes) / row_bytes; row++)
            CHECK(row < rows && !filled[row]++);
    CHECK(total == rows * row_bytes && total <= plan.array_bytes);
    free(filled);
    schedule_free(&schedule);
}

/* The second rank has a row less than the first, and a gap that is longer than a row. */
static void check_smaller_share_with_wider_gaps(void) {
    check_every_element_arrives_once((PlanSettings){
        .geometry = {.lines = {{FOURIER, 64, 64}, {FOURIER, 1825, 1825}, {FOURIER, 2, 2}},
                     .element = one_complex(PRECISION_DOUBLE),
                     .process_rows = 1,
                     .process_columns = 2},
        .algorithm = SLABS,
        .pad = AUTOMATIC_PAD,
        .message_rows = WHOLE_SHARE});
}

/* If only one direction is aggregated, a neighbour's mark stands through all rounds of the other.
 */
static void check_old_marks_do_not_count(void) {
    uint64_t segments[2][PROGRESS_BYTES / sizeof(uint64_t)] = {0};
    Executor executor = {.transport = &(Transport){.table = &(TransportTable){0}},
                         .reachable = (char *[]){(char *)segments[0], (char *)segments[1]},
                         .round = 1};
    Schedule schedules[2];
    Round rounds[2];
    int others[] = {1, 0};
    for (int me = 0; me < 2; me++) {
        schedules[me] =
            (Schedule){.group = {0, 1, 2, me}, .neighbours = &others[me], .neighbour_count = 1};
        rounds[me] = (Round){.executor = &executor, .schedule = &schedules[me], .finished = 1};
    }
    show_finished(&rounds[1]);
    CHECK(neighbours_have_finished(&rounds[0], false));
    executor.round += 256;
    CHECK(!neighbours_have_finished(&rounds[0], false));
}

int main(void) {
    check_old_marks_do_not_count();
    uint64_t seed = 2006;
    for (int i = 0; i < 3000; i++) {
        PlanSettings settings = random_settings(&seed);
        Box boxes[SIDES][MOST_RANKS];
        settings.aggregate = i % 3 == 0;
        if (settings.algorithm == EXCHANGE && i % 5 < 2)
            settings.algorithm = PARTITIONED;
        settings.chunk_units = settings.algorithm == CHUNKS ? i % 5 : 0;
        if (i % 4)
            vary_geometry(&seed, &settings.geometry, boxes);
        check_every_element_arrives_once(settings);
    }
    check_messages_are_the_released_ones();
    check_smaller_share_with_wider_gaps();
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
