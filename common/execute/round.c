/* Opening and ending a round. With signals, a rank waits only for its own group's members:
 *
 *     target:  READY ──►                          (it is done with the landing array)
 *     source:            writes, completes, DONE ──►
 *     target:                                          reads
 *
 * A signal is the round's number, in a byte of its own for each sender. A source signals DONE only
 * after the READY, so no signal is overwritten before it has been seen. On a two-sided transport,
 * only members that store into each other need signals. */
#include "execute/round.h"

#include "transport/agreement.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

static void order(Transport *transport) {
    atomic_thread_fence(memory_order_seq_cst);
    if (transport->table->order)
        transport->table->order(transport);
}

static void signal_group(Round *round, SignalKind kind) {
    Executor *executor = round->executor;
    Transport *transport = executor->transport;
    Group group = round->schedule->group;
    int64_t offset = plan_signal(&executor->plan, kind, transport->rank);
    unsigned char value = (unsigned char)executor->round;
    order(transport);
    if (executor->settings.signals && group.size > 1)
        transport->table->signal(transport, group, offset, value);
    for (int member = 0; signals_by_stores(executor) && member < group.size; member++) {
        char *segment = executor->reachable[group_rank(group, member)];
        if (segment)
            __atomic_store_n((unsigned char *)segment + offset, value, __ATOMIC_RELEASE);
    }
}

static bool has_signalled(const Round *round, SignalKind kind, int member) {
    const Executor *executor = round->executor;
    Group group = round->schedule->group;
    int64_t offset = plan_signal(&executor->plan, kind, group_rank(group, member));
    return member == group.me || !(executor->settings.signals || segment_of(round, member)) ||
           __atomic_load_n((unsigned char *)executor->segment + offset, __ATOMIC_ACQUIRE) ==
               (unsigned char)executor->round;
}

static bool has_signals(const Executor *executor) {
    return executor->settings.signals || signals_by_stores(executor);
}

bool keep_waiting(Round *round) {
    Transport *transport = round->executor->transport;
    transport->table->progress(transport);
    order(transport);
    sched_yield(); /* it costs little on a CPU of one's own, and saves much on a shared one */
    return !transport->failed;
}

static void await_signal(Round *round, SignalKind kind, int member) {
    enum { SPINS = 1000 };
    if (has_signalled(round, kind, member))
        return;
    ftb_phase before = enter_phase(round->executor, FTB_WAITING);
    /* A neighbour's store needs no progress, and often comes sooner than a yield returns. */
    int64_t spins = segment_of(round, member) ? SPINS : 0;
    while ((spins-- > 0 || keep_waiting(round)) && !has_signalled(round, kind, member))
        continue;
    enter_phase(round->executor, before);
}

void wait_until_ready(Round *round, int member) {
    if (has_signals(round->executor))
        await_signal(round, SIGNAL_READY, member);
}

void round_prepare(Round *round, Arrivals arrivals) {
    Executor *executor = round->executor;
    Transport *transport = executor->transport;
    executor->round++;
    if (!transport->table->begin_round)
        return;
    ftb_phase computing = enter_phase(executor, FTB_STARTING_MESSAGES);
    transport->table->begin_round(transport, arrivals, (int)executor->plan.slots);
    enter_phase(executor, computing);
}

void round_announce(Round *round) {
    if (!has_signals(round->executor))
        return;
    ftb_phase computing = enter_phase(round->executor, FTB_STARTING_MESSAGES);
    signal_group(round, SIGNAL_READY);
    enter_phase(round->executor, computing);
}

void round_end(Round *round) {
    Transport *transport = round->executor->transport;
    Group group = round->schedule->group;
    enter_phase(round->executor, FTB_WAITING);
    if (!has_signals(round->executor)) {
        transport->table->end_round(transport, group);
        return;
    }
    for (int member = 0; member < group.size; member++)
        await_signal(round, SIGNAL_READY, member);
    if (signals_by_stores(round->executor)) {
        signal_group(round, SIGNAL_DONE);
        transport->table->end_round(transport, group);
    } else {
        transport->table->complete(transport, group);
        signal_group(round, SIGNAL_DONE);
        transport->table->progress(transport); /* sends them off, even if nothing is awaited */
    }
    for (int member = 0; member < group.size; member++)
        await_signal(round, SIGNAL_DONE, member);
    order(transport);
}

/* Without a NIC that does the work, nothing moves unless the library is called. */
void poll_in_turn(Round *round) {
    Executor *executor = round->executor;
    if (executor->settings.poll == 0 || ++round->since_poll < executor->settings.poll)
        return;
    round->since_poll = 0;
    poll_now(executor);
}

void reset_signals(Executor *executor) {
    const Plan *plan = &executor->plan;
    executor->round = 0;
    memset(executor->segment + plan->signal_offset, 0,
           (size_t)(plan->segment_bytes - plan->signal_offset));
}

void settle_signals(Executor *executor) {
    Transport *transport = executor->transport;
    if (!executor->settings.signals)
        return;
    transport->table->complete(
        transport, (Group){.stride = 1, .size = transport->size, .me = transport->rank});
    transport_barrier(transport);
}
