/* Where one rank's time goes. */
#ifndef FTBENCH_METER_H
#define FTBENCH_METER_H

#include "ftbench.h"
#include "machine/clock.h"

#include <stdint.h>

/* The library's phases, and then the program's own. */
typedef int Phase;
enum { PHASE_CHECKSUM = FTB_BUS + 1, PHASES };

typedef struct {
    double end; /* from the restart; it begins where the last span ended */
    int64_t phase;
} Span;

typedef struct {
    Span *spans; /* NULL unless the run is traced */
    int64_t span_count, span_capacity;
    double slowdown; /* computing is stretched by this fraction */
    double origin;
    Phase phase;
    double since;
    double seconds[PHASES];
} Meter;

static inline void meter_restart(Meter *meter) {
    double now = clock_seconds();
    *meter = (Meter){.spans = meter->spans,
                     .span_capacity = meter->span_capacity,
                     .slowdown = meter->slowdown,
                     .origin = now,
                     .since = now};
}

static inline void meter_enter(Meter *meter, Phase phase) {
    double now = clock_seconds();
    Phase ended = meter->phase;
    if (meter->slowdown > 0 && ended <= FTB_LAST_PASS)
        for (double until = now + meter->slowdown * (now - meter->since); now < until;)
            now = clock_seconds();
    if (meter->span_count < meter->span_capacity)
        meter->spans[meter->span_count++] = (Span){.end = now - meter->origin, .phase = ended};
    meter->seconds[ended] += now - meter->since;
    meter->phase = phase;
    meter->since = now;
}

#endif
