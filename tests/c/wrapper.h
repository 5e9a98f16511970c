/* A transport around a real one. The variable FAULT chooses what it does differently. */
#ifndef FTBENCH_WRAPPER_H
#define FTBENCH_WRAPPER_H

#include "transport/transport.h"

typedef struct {
    Transport transport;
    TransportTable table;
    Transport *real;
    char *segment;
    void *state; /* freed with the wrapper */
} Wrapper;

static inline Transport *real_of(Transport *wrapper) {
    return ((Wrapper *)wrapper)->real;
}

/* The real one's, if it has one. */
void real_begin_round(Transport *wrapper, Arrivals arrivals, int slots);

void add_faults(Wrapper *wrapper, const char *fault);
void add_delays(Wrapper *wrapper);

#endif
