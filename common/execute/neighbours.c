#include "execute/neighbours.h"

typedef enum { FINISHED, SENT } Mark;

static uint64_t *mark_of(const Round *round, int member, Mark mark) {
    return (uint64_t *)(segment_of(round, member) + plan_progress(&round->executor->plan)) + mark;
}

/* A mark has the round's number too, since an earlier round's may still stand. */
static void show(const Round *round, Mark mark, int64_t chunks) {
    if (round->schedule->neighbour_count)
        __atomic_store_n(mark_of(round, round->schedule->group.me, mark),
                         (uint64_t)round->executor->round << 32 | (uint64_t)chunks,
                         __ATOMIC_RELEASE);
}

static bool has_reached(const Round *round, int neighbour, Mark mark, int64_t chunks) {
    uint64_t shown = __atomic_load_n(mark_of(round, round->schedule->neighbours[neighbour], mark),
                                     __ATOMIC_ACQUIRE);
    return shown >> 32 == round->executor->round && (uint32_t)shown >= chunks;
}

static void wait_for(Round *round, int neighbour, Mark mark, int64_t chunks) {
    ftb_phase before = enter_phase(round->executor, FTB_WAITING);
    while (!has_reached(round, neighbour, mark, chunks) && keep_waiting(round))
        continue;
    enter_phase(round->executor, before);
}

void show_finished(Round *round) {
    show(round, FINISHED, round->finished);
}

bool neighbours_have_finished(Round *round, bool waits) {
    Transport *transport = round->executor->transport;
    int count = round->schedule->neighbour_count;
    for (; round->caught_up < count; round->caught_up++) {
        if (has_reached(round, round->caught_up, FINISHED, round->sent + 1))
            continue;
        if (!waits)
            return false;
        wait_for(round, round->caught_up, FINISHED, round->sent + 1);
    }
    round->caught_up = 0;
    if (count && transport->table->order) /* the library is about to read their stores */
        transport->table->order(transport);
    return true;
}

void wait_for_neighbours_to_send(Round *round) {
    show(round, SENT, round->sent);
    for (int neighbour = 0; neighbour < round->schedule->neighbour_count; neighbour++)
        wait_for(round, neighbour, SENT, round->sent);
}
