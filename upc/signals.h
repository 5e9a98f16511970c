/* Counted signals between threads, from which the reduction and a group's barrier are built. */
#ifndef FTBENCH_UPC_SIGNALS_H
#define FTBENCH_UPC_SIGNALS_H

#include "segment.h"
#include "transport/group_barrier.h"

/* The reduction's channels follow the barrier's. Each channel of a thread has one sender. */
enum { REDUCE_STEPS = 24, REDUCE_CHANNELS = 2 * REDUCE_STEPS };

enum { INBOX_BYTES = 8192 };

/* Collective. All of a process's transports share the signals and inboxes, which the first call
 * makes. They are not static shared data, since upcc does not set that up inside a library. */
bool signals_create(Error *error);

/* A thread has one for each of the reduction's channels. */
Remote inbox_of(int thread, int channel);

void signal_send(Transport *transport, int peer, int channel);

/* Puts, and signals once the data is there. On return `source` may be overwritten. */
void signal_send_after_put(int peer, int channel, Remote target, const void *source, size_t bytes);

void signal_await(Transport *transport, int channel);

void reduce_by_doubling(Transport *transport, void *values, int count, Reduction reduction);

#endif
