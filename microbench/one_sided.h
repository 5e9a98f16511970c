/* The loops of every one-sided library. It defines these as inline wrappers of its native calls
 * before including this file, so that each loop compiles to those calls alone:
 *
 *   put, get (loop, peer, remote, local, bytes)   blocking, to remote completion
 *   start_put, start_get (the same)               non-blocking
 *   finish_puts, finish_gets (loop)               complete all of those
 *   put_ordered (the same as put)                 arrives before the next set_flag
 *   set_flag (loop, peer, remote, value)          a word
 *   order_loads (loop)                            after a flag has been seen
 *   poll_network, barrier (loop)
 *   collective_all_to_all (loop, repeats), and COLLECTIVE_MULTIPLE */
#ifndef FTBENCH_ONE_SIDED_H
#define FTBENCH_ONE_SIDED_H

#include <sched.h>

static void await_flag(const Loop *loop, int flag, uint64_t value) {
    const volatile uint64_t *word = (uint64_t *)(loop->segment + loop->flags + flag * FLAG_STRIDE);
    while (*word < value) {
        poll_network(loop);
        if (loop->yield)
            sched_yield();
    }
    order_loads(loop);
}

static void put_latency(const Loop *loop, int64_t repeats) {
    for (int64_t i = loop->initiates ? repeats : 0; i > 0; i--)
        put(loop, loop->peer, loop->target, loop->segment + loop->source, loop->bytes);
}

static void get_latency(const Loop *loop, int64_t repeats) {
    for (int64_t i = loop->initiates ? repeats : 0; i > 0; i--)
        get(loop, loop->peer, loop->source, loop->segment + loop->target, loop->bytes);
}

/* On shared memory the data stays in the writer's cache until the target loads it. */
static void read_every_line(const Loop *loop) {
    const volatile char *data = loop->segment + loop->target;
    for (int64_t at = 0; at < loop->bytes; at += 64)
        (void)data[at];
}

static void notify_latency(const Loop *loop, int64_t repeats) {
    for (int64_t i = 0; i < repeats; i++) {
        uint64_t turn = ++loop->sequence[0];
        if (loop->initiates) {
            put_ordered(loop, loop->peer, loop->target, loop->segment + loop->source, loop->bytes);
            set_flag(loop, loop->peer, loop->flags, turn);
            await_flag(loop, 0, turn);
        } else {
            await_flag(loop, 0, turn);
            read_every_line(loop);
            set_flag(loop, loop->peer, loop->flags, turn);
        }
    }
}

static void start_puts(const Loop *loop) {
    for (int i = loop->initiates ? 0 : loop->depth; i < loop->depth; i++)
        start_put(loop, loop->peer, loop->target + i * loop->stride,
                  loop->segment + loop->source + i * loop->stride, loop->bytes);
}

static void put_flood(const Loop *loop, int64_t repeats) {
    for (int64_t batch = loop->initiates ? repeats : 0; batch > 0; batch--) {
        start_puts(loop);
        finish_puts(loop);
    }
}

static void get_flood(const Loop *loop, int64_t repeats) {
    for (int64_t batch = loop->initiates ? repeats : 0; batch > 0; batch--) {
        for (int i = 0; i < loop->depth; i++)
            start_get(loop, loop->peer, loop->source + i * loop->stride,
                      loop->segment + loop->target + i * loop->stride, loop->bytes);
        finish_gets(loop);
    }
}

static void pairwise_all_to_all(const Loop *loop, int64_t repeats) {
    for (int64_t i = 0; i < repeats; i++) {
        for (int shift = 1; shift <= loop->size; shift++) {
            int peer = (loop->rank + shift) % loop->size;
            start_put(loop, peer, loop->target + loop->rank * loop->bytes,
                      loop->segment + loop->source + peer * loop->bytes, loop->bytes);
        }
        finish_puts(loop);
        barrier(loop);
    }
}

/* No rank gets two exchanges ahead of another, so two inboxes for each step need no barrier. */
static void binary_all_to_all(const Loop *loop, int64_t repeats) {
    for (int64_t i = 0; i < repeats; i++) {
        binary_begin(loop);
        for (int step = 0; 1 << step < loop->size; step++) {
            uint64_t turn = ++loop->sequence[1 + step];
            int peer = (loop->rank + (1 << step)) % loop->size;
            int64_t inbox = binary_inbox(loop, 2 * step + (int)(turn % 2));
            put_ordered(loop, peer, inbox, loop->segment + loop->staging,
                        binary_pack(loop, 1 << step));
            set_flag(loop, peer, loop->flags + (1 + step) * FLAG_STRIDE, turn);
            await_flag(loop, 1 + step, turn);
            binary_unpack(loop, 1 << step, inbox);
        }
    }
}

Loops library_loops(int depth, int ranks) {
    (void)depth, (void)ranks;
    static const Loops loops = {
        {{"put", put_latency}, {"get", get_latency, true}, {"put_notify", notify_latency}},
        {{"put", put_flood}, {"get", get_flood, true}},
        {{"collective", collective_all_to_all, false, false, COLLECTIVE_MULTIPLE},
         {"pairwise", pairwise_all_to_all},
         {"binary", binary_all_to_all}},
        start_puts,
        poll_network,
        finish_puts};
    return loops;
}

#endif
