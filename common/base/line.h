/* A 1D transform along one axis. */
#ifndef FTBENCH_LINE_H
#define FTBENCH_LINE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    FOURIER,
    COSINE_1,
    COSINE_2,
    COSINE_3,
    COSINE_4,
    SINE_1,
    SINE_2,
    SINE_3,
    SINE_4,
    UNTOUCHED,
    LINE_KINDS
} LineKind;

typedef struct {
    LineKind kind;  /* of the forward transform */
    int64_t length; /* in the field; 0 where there is no line */
    int64_t modes;  /* the spectrum is that of so many points */
    bool real;      /* a Fourier transform of real numbers, which keeps half of its spectrum */
} Line;

static inline int64_t spectrum_length(Line line) {
    return line.real ? line.modes / 2 + 1 : line.modes;
}

static inline bool drops_modes(Line line) {
    return line.modes < line.length;
}

/* The kept modes that come from the far end of the whole spectrum. */
static inline int64_t negative_modes(Line line) {
    return line.kind == FOURIER && !line.real ? line.modes / 2 : 0;
}

#endif
