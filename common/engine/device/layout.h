/* How the device engine divides its memory. Pure, so that --plan needs no device. */
#ifndef FTBENCH_LAYOUT_H
#define FTBENCH_LAYOUT_H

#include "engine/engine.h"

/* A slot holds a chunk. With three, one is computed while the bus is busy in both directions. */
enum { MOST_SLOTS = 3, MOST_PASSES_AT_ONCE = 2, MOST_MIRRORS = 3 };

/* The Reals that one launch of the sampling kernel can fetch. */
enum { SAMPLED_REALS = 4096 };

typedef struct {
    Precision precision;
    int passes_at_once;
    int mirrors;    /* landing arrays that would be worth keeping on the device */
    bool alone;     /* there is no other rank */
    int64_t budget; /* bytes */
} DeviceNeeds;

/* All buffers that hold planes are the same size, and a mirror is a list of them. */
typedef struct {
    bool resident;  /* it has the mirrors */
    bool whole;     /* a pass is one chunk, which is computed in its mirror and needs no slot */
    int slots;      /* of each pass */
    int64_t chunks; /* most in a pass */
    int64_t chunk_bytes;
    int64_t bytes; /* with room for the FFT library. Over the budget if nothing fits */
} DeviceLayout;

/* From the steps of the busiest rank. */
DeviceLayout device_layout(DeviceNeeds needs, const Step *steps, int count);

/* Of the factors of any step. */
int64_t factor_count(const Step *steps, int count);

#endif
