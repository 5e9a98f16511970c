/* Shared by the transports whose segment comes from a heap that is sized at launch. */
#ifndef FTBENCH_HEAP_H
#define FTBENCH_HEAP_H

#include "base/error.h"

#include <stdint.h>

/* A round heap size that holds a segment and the runtime's own data. */
int64_t heap_mebibytes(int64_t segment_bytes);

/* Names the setting to give `launcher`. Returns false. */
bool fail_for_small_heap(int64_t segment_bytes, const char *launcher, Error *error);

/* Whether a GASNet conduit carries puts and gets as messages. */
bool conduit_is_emulated(const char *conduit);

#endif
