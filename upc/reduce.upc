/* An all-reduce of vectors, which the collectives library lacks. It is recursive doubling, as MPI
 * libraries use for short ones: log2(THREADS) signalled puts in a row, and no barrier. */
#include "signals.h"

#include <string.h>

enum { CHUNK = INBOX_BYTES / 8, FOLD_STEP = REDUCE_STEPS - 1 };

typedef union {
    double number;
    uint64_t word;
} Value;

/* No thread gets two reductions ahead of another, so each step has two inboxes, used in turn. */
static int turn;

static void send_values(int peer, int step, const Value *values, int count) {
    int inbox = 2 * step + turn;
    signal_send_after_put(peer, BARRIER_CHANNELS + inbox, inbox_of(peer, inbox), values,
                          count * sizeof(Value));
}

static const Value *received(int step) {
    int inbox = 2 * step + turn;
    signal_await(NULL, BARRIER_CHANNELS + inbox);
    return (const Value *)inbox_of(MYTHREAD, inbox);
}

static void combine(Value *values, const Value *others, int count, Reduction reduction) {
    for (int i = 0; i < count; i++)
        if (reduction == REDUCE_SUM_DOUBLES)
            values[i].number += others[i].number;
        else if (reduction == REDUCE_OR_WORDS)
            values[i].word |= others[i].word;
        else if (others[i].number > values[i].number)
            values[i].number = others[i].number;
}

/* Threads beyond the largest power of two hand their values to one below it, and get the result. */
static void reduce_chunk(Value *values, int count, Reduction reduction) {
    int power = 1;
    while (2 * power <= THREADS)
        power *= 2;
    turn = !turn;
    if (MYTHREAD >= power) {
        send_values(MYTHREAD - power, FOLD_STEP, values, count);
        memcpy(values, received(FOLD_STEP), count * sizeof(Value));
        return;
    }
    bool has_guest = MYTHREAD + power < THREADS;
    if (has_guest)
        combine(values, received(FOLD_STEP), count, reduction);
    for (int step = 0; 1 << step < power; step++) {
        send_values(MYTHREAD ^ (1 << step), step, values, count);
        combine(values, received(step), count, reduction);
    }
    if (has_guest)
        send_values(MYTHREAD + power, FOLD_STEP, values, count);
}

void reduce_by_doubling(Transport *transport, void *values, int count, Reduction reduction) {
    (void)transport;
    upc_fence;
    for (int done = 0; done < count; done += CHUNK)
        reduce_chunk((Value *)values + done, count - done < CHUNK ? count - done : CHUNK,
                     reduction);
    upc_fence;
}
