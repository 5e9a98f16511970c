/* Shared by the transports whose segment comes from a heap that is sized at launch. */
#ifndef FTBENCH_HEAP_H
#define FTBENCH_HEAP_H

#include "transport/transport.h"

#include <stdint.h>

/* How users size a heap: `launcher` takes `before`, a number of MiB, and `after`. */
typedef struct {
    const char *launcher, *before, *after;
} HeapSetting;

typedef struct {
    char text[128];
} SettingText;

/* The setting for a round heap size that holds a segment and the runtime's own data. A NULL
 * setting gives "". */
SettingText heap_setting_for(const HeapSetting *setting, int64_t segment_bytes);

/* The bytes of a heap setting such as 600MB, or 0. */
int64_t heap_setting_bytes(const char *value);

/* Names the limit that kept the heap small, or else the setting to give. `asked` is the size that
 * the heap was set to, or 0, and `taken` how much of it holds other things. Returns false. */
bool fail_for_small_heap(const SegmentRequest *request, const HeapSetting *setting, int64_t asked,
                         int64_t taken, Error *error);

/* Whether a GASNet conduit carries puts and gets as messages. */
bool conduit_is_emulated(const char *conduit);

#endif
