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
    Phase phase;
    double since;
    double seconds[PHASES];
    int64_t bytes[ROUTES]; /* padding aside */
} Meter;

static inline void meter_restart(Meter *meter) {
    *meter = (Meter){.since = clock_seconds()};
}

/* Returns the phase that ended. */
static inline Phase meter_enter(Meter *meter, Phase phase) {
    double now = clock_seconds();
    Phase ended = meter->phase;
    meter->seconds[ended] += now - meter->since;
    meter->phase = phase;
    meter->since = now;
    return ended;
}

#endif
