/* The one segment that GASNet gives a process, and the parts of it that transports use. */
#ifndef FTBENCH_SEGMENT_H
#define FTBENCH_SEGMENT_H

#include "endpoint.h"

extern const HeapSetting segment_setting;

/* Collective over the whole job. Attaches `bytes`, which must not be less than the request. All
 * ranks return NULL, or none. */
char *segment_attach(Endpoint *endpoint, const SegmentRequest *request, int64_t bytes,
                     Error *error);

bool segment_holds(const Endpoint *endpoint, const char *memory, int64_t bytes);

/* Collective. A part of the library's own segment, which the first call attaches. */
char *pool_take(Endpoint *endpoint, const SegmentRequest *request, Error *error);
void pool_give_back(const char *part);

#endif
