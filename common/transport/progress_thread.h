#ifndef FTBENCH_PROGRESS_THREAD_H
#define FTBENCH_PROGRESS_THREAD_H

#include "transport/transport.h"

/* Collective. Wraps a transport so that a thread drives it while a round is open, with `pause`
 * microseconds between polls. If it cannot, it sets `error` on all ranks and returns `real`. */
Transport *with_progress_thread(Transport *real, int pause, Error *error);

#endif
