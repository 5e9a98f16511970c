/* Counted signals between threads, from which the reduction and a group's barrier are built. */
#ifndef FTBENCH_UPC_SIGNALS_H
#define FTBENCH_UPC_SIGNALS_H

#include "job/group_barrier.h"
#include "segment.h"

/* The reduction's channels follow the barrier's. Each channel of a thread has one sender. */
enum { REDUCE_STEPS = 24, REDUCE_CHANNELS = 2 * REDUCE_STEPS };

/* Collective, once. */
void signals_create(void);

void signal_send(Transport *transport, int peer, int channel);

/* Puts, and signals once the data is there. On return `source` may be overwritten. */
void signal_send_after_put(int peer, int channel, Remote target, const void *source, size_t bytes);

void signal_await(Transport *transport, int channel);

#endif
