/* Lets one communicator at a time make a window on a node. */
#ifndef FTBENCH_WINDOW_LOCK_H
#define FTBENCH_WINDOW_LOCK_H

#include "transport/transport.h"

enum { NO_LOCK = -1 };

/* Collective. Returns once every rank that `leads` a node has that node's lock, or all fail. */
bool window_lock(Transport *transport, bool leads, int *lock, Error *error);
void window_unlock(int lock);

#endif
