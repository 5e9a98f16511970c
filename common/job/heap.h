/* Shared by the transports whose segment comes from a heap that is sized at launch. */
#ifndef FTBENCH_HEAP_H
#define FTBENCH_HEAP_H

#include "transport.h"

#include <stdint.h>

/* A round heap size that holds a segment and the runtime's own data. */
int64_t heap_mebibytes(int64_t segment_bytes);

/* The bytes of a heap setting such as 600MB, or 0. */
int64_t heap_setting_bytes(const char *value);

/* Names the limit that kept the heap small, or else the setting to give `launcher`. `asked` is the
 * size that the heap was set to, or 0. Returns false. */
bool fail_for_small_heap(const SegmentRequest *request, int64_t asked, const char *launcher,
                         Error *error);

/* Whether a GASNet conduit carries puts and gets as messages. */
bool conduit_is_emulated(const char *conduit);

#endif
