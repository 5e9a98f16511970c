/* Where one rank's time and bytes go. */
#ifndef FTBENCH_METER_H
#define FTBENCH_METER_H

#include "base/clock.h"

#include <stdint.h>

typedef enum {
    PHASE_FIRST_PASS,
    PHASE_MIDDLE_PASS,
    PHASE_LAST_PASS,
    PHASE_START,
    PHASE_POLL,
    PHASE_WAIT,
    PHASE_CHECKSUM,
    PHASES
} Phase;

typedef enum { ROUTE_MESSAGE, ROUTE_DIRECT, ROUTE_OWN, ROUTES } Route;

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
    int64_t bytes[ROUTES]; /* padding aside */
    int64_t bytes_between_nodes;
} Meter;

static inline void meter_restart(Meter *meter) {
    double now = clock_seconds();
    *meter = (Meter){meter->spans, 0, meter->span_capacity, meter->slowdown, now, .since = now};
}

/* Returns the phase that ended. */
static inline Phase meter_enter(Meter *meter, Phase phase) {
    double now = clock_seconds();
    Phase ended = meter->phase;
    if (meter->slowdown > 0 && ended <= PHASE_LAST_PASS)
        for (double until = now + meter->slowdown * (now - meter->since); now < until;)
            now = clock_seconds();
    if (meter->span_count < meter->span_capacity)
        meter->spans[meter->span_count++] = (Span){now - meter->origin, ended};
    meter->seconds[ended] += now - meter->since;
    meter->phase = phase;
    meter->since = now;
    return ended;
}

#endif
