/* Properties of schedules, on seeded random plans and on the largest classes. */
#include "base/scramble.h"
#include "check.h"
#include "nas/problem.h"
#include "plan/plan.h"
#include "plan/schedule.h"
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
    const Departure *departure;
    int element_bytes;
    Schedule schedules[MOST_RANKS];
    int64_t *landed[MOST_RANKS]; /* the identity in each element of a rank's array */
} Round;

static void land(const Round *round, const Schedule *sender, const Message *message) {
    const Slicing *slicing = &round->step->slicing;
    int64_t *array = round->landed[group_rank(sender->group, message->link->member)];
    CHECK(message->offset >= 0 && message->offset + message->bytes <= round->plan->array_bytes);
    CHECK(!round->departure->buffer_bytes || message->bytes <= round->departure->buffer_bytes ||
          round->departure->planes);
    Box unit = unit_of(slicing, sender->sent, message->unit);
    for (int64_t at = 0; at < message->bytes; at += round->element_bytes) {
        int64_t *cell = &array[(message->offset + at) / round->element_bytes];
        int64_t column = at % message->pitch / round->element_bytes;
        CHECK(*cell == 0); /* not even padding may overlap another message */
        *cell = column >= message->columns.count
                    ? -1
                    : identity(unit, slicing->down, message->rows.start + at / message->pitch,
                               message->columns.start + column);
    }
}

/* Each receiver must expect the messages in the order in which they are sent. */
static void send_all(const Round *round, int rank) {
    const Schedule *sender = &round->schedules[rank];
    Cursor expected[MOST_RANKS] = {0};
    Message message;
    for (int64_t unit = 0; unit < unit_count(&round->step->slicing, sender->sent); unit++)
        for (Cursor cursor = {unit}; next_outgoing(sender, &cursor, &message);) {
            land(round, sender, &message);
            int target = group_rank(sender->group, message.link->member);
            Message arrival;
            do
                CHECK(next_incoming(&round->schedules[target], &expected[target], &arrival));
            while (arrival.link->member != sender->group.me);
            CHECK(arrival.offset == message.offset && arrival.bytes == message.bytes);
        }
}

/* Its neighbours' rows must lie in the leader's send array as its loads take them, and those must
 * be expected. */
static void send_by_leaders(const Round *round, int rank) {
    const Schedule *sender = &round->schedules[rank];
    Message message;
    for (int64_t unit = 0; unit < unit_count(&round->step->slicing, sender->sent); unit++)
        for (Cursor cursor = {unit}; next_outgoing(sender, &cursor, &message);) {
            land(round, sender, &message);
            const Link *link = message.link;
            if (link->leader == NO_LEADER)
                continue;
            const Schedule *leader = &round->schedules[group_rank(sender->group, link->leader)];
            int found = 0;
            for (int64_t i = unit / sender->chunk_units; i < leader->load_out_count;
                 i += leader->chunks) {
                Load load = leader->loads_out[i];
                found += load.member == link->member && message.offset >= load.offset &&
                         message.offset + message.bytes <= load.offset + load.bytes &&
                         link->staged - link->full.offset == load.source - load.offset;
            }
            CHECK(found == 1);
        }
    int64_t filled = 0;
    for (int i = 0; i < sender->load_out_count; i++) {
        Load load = sender->loads_out[i];
        const Schedule *target = &round->schedules[group_rank(sender->group, load.member)];
        int found = 0;
        for (int64_t j = i % sender->chunks; j < target->load_in_count; j += target->chunks)
            found += target->loads_in[j].member == sender->group.me &&
                     target->loads_in[j].offset == load.offset &&
                     target->loads_in[j].bytes == load.bytes;
        CHECK(found == 1 && load.source == filled);
        filled += load.bytes;
    }
    CHECK(round->plan->send_offset + filled <= round->plan->signal_offset);
}

static int64_t bytes_sent_in(const Schedule *sender, Range units) {
    int64_t bytes = 0;
    for (const Link *link = sender->out; link < sender->out + sender->out_count; link++)
        if (link->member != sender->group.me || sender->group.size >= LARGE_GROUP)
            bytes += link_span(&sender->reshape, link, units).count;
    return bytes;
}

static void check_send_buffers(const Round *round, const Schedule *sender) {
    const Departure *departure = round->departure;
    int64_t room = round->plan->signal_offset - round->plan->send_offset;
    CHECK(departure->window * departure->buffer_bytes <= room);
    CHECK(departure->chunks * departure->planes >= (departure->planes ? sender->most_units : 0));
    for (int64_t i = 0; i < departure->chunks; i++)
        CHECK(bytes_sent_in(sender, (Range){i * departure->planes, departure->planes}) <=
              departure->buffer_bytes);
    if (departure->algorithm == EXCHANGE && !sender->reshape.layout.aggregated)
        CHECK(bytes_sent_in(sender, (Range){0, sender->most_units}) <= room);
}

static void check_received(const Round *round, int rank) {
    const Schedule *receiver = &round->schedules[rank];
    const Slicing *slicing = &round->step[1].slicing;
    int64_t found = 0;
    char *array = allocate(round->plan->array_bytes, 1);
    for (int64_t i = 0; i < unit_count(slicing, receiver->landed); i++) {
        Box unit = unit_of(slicing, receiver->landed, i);
        Patch patches[1024];
        int64_t count = landed_patches(receiver, unit, slicing->down, array, patches);
        CHECK(count <= most_patches(&receiver->reshape, rank));
        for (const Patch *patch = patches; patch < patches + count; patch++)
            for (int64_t row = 0; row < patch->rows.count; row++)
                for (int64_t at = 0; at < patch->bytes.count; at += round->element_bytes, found++) {
                    int64_t offset = patch->address - array + row * patch->pitch + at;
                    CHECK(round->landed[rank][offset / round->element_bytes] ==
                          identity(unit, slicing->down, patch->rows.start + row,
                                   (patch->bytes.start + at) / round->element_bytes));
                }
    }
    CHECK(found == box_volume(receiver->landed));
    free(array);
}

static void check_round(const Plan *plan, Direction direction, int index, int ranks, Nodes nodes) {
    const Step *step = &plan->steps[direction][index];
    Round round = {plan, step, &plan->departures[direction][index],
                   step->reshape.layout.element_bytes};
    for (int rank = 0; rank < ranks; rank++) {
        CHECK(schedule_create(&round.schedules[rank], &step->reshape, rank, nodes));
        round.landed[rank] = allocate(plan->array_bytes / round.element_bytes, sizeof(int64_t));
    }
    for (int rank = 0; rank < ranks; rank++) {
        (step->reshape.layout.aggregated ? send_by_leaders : send_all)(&round, rank);
        check_send_buffers(&round, &round.schedules[rank]);
    }
    for (int rank = 0; rank < ranks; rank++) {
        check_received(&round, rank);
        schedule_free(&round.schedules[rank]);
        free(round.landed[rank]);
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
    PlanSettings settings = {.geometry = {.process_rows = (int)max64(1, draw(seed, -1, 4)),
                                          .process_columns = (int)draw(seed, 1, 8)}};
    int64_t n[AXES];
    n[X] = draw(seed, 0, 3) ? draw(seed, 1, 9) : draw(seed, 60, 200);
    n[Y] = draw(seed, 1, 13);
    n[Z] = draw(seed, 1, 13);
    for (int axis = 0; axis < AXES; axis++)
        settings.geometry.lines[axis] = (Line){.length = n[axis], .modes = n[axis]};
    settings.algorithm = (Algorithm)draw(seed, EXCHANGE, CHUNKS);
    settings.geometry.element_bytes = 8 * (int)draw(seed, 1, 2);
    settings.geometry.lines[X].real = draw(seed, 0, 1);
    settings.pad = draw(seed, AUTOMATIC_PAD, 2);
    settings.batch = settings.algorithm == PENCILS ? draw(seed, 1, 4) : WHOLE_SHARE;
    return settings;
}

static void vary_geometry(uint64_t *seed, Geometry *geometry, Box boxes[SIDES][MOST_RANKS]) {
    geometry->natural = draw(seed, 0, 1);
    geometry->flat = draw(seed, 0, 3) == 0;
    if (geometry->flat)
        geometry->lines[Z] = (Line){.length = 1, .modes = 1};
    for (Line *line = geometry->lines; line < geometry->lines + AXES; line++)
        if (draw(seed, 0, 3) == 0)
            line->modes = draw(seed, 1, line->length);
        else if (!line->real && draw(seed, 0, 5) == 0)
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
            CHECK(schedule_create(&schedule, &plan->steps[i % 2][i / 2].reshape, rank, (Nodes){0}));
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
    PlanSettings settings = {
        .geometry = {.element_bytes = sizeof(Complex), .process_rows = 1, .process_columns = ranks},
        .algorithm = SLABS,
        .batch = batch};
    for (int axis = 0; axis < AXES; axis++)
        settings.geometry.lines[axis] = (Line){.length = grid.n[axis], .modes = grid.n[axis]};
    Plan plan = plan_create(settings, NULL);
    Schedule schedule;
    CHECK(schedule_create(&schedule, &plan.steps[FORWARD][0].reshape, ranks - 1, (Nodes){0}));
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
                     .element_bytes = 16,
                     .process_rows = 1,
                     .process_columns = 2},
        .algorithm = SLABS,
        .pad = AUTOMATIC_PAD,
        .batch = WHOLE_SHARE});
}

int main(void) {
    uint64_t seed = 2006;
    for (int i = 0; i < 3000; i++) {
        PlanSettings settings = random_settings(&seed);
        Box boxes[SIDES][MOST_RANKS];
        settings.aggregate = i % 3 == 0;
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
