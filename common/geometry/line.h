/* A line is the 1D transform along one axis. */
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

/* As the option `kinds` names them, in the same order. */
#define LINE_KIND_WORDS "dft|dct1|dct2|dct3|dct4|dst1|dst2|dst3|dst4|none"

typedef struct {
    LineKind kind;  /* of the forward transform */
    int64_t length; /* in the field; 0 where there is no line */
    int64_t modes;  /* the spectrum is that of so many points */
    bool real;      /* a Fourier transform of real numbers, which keeps half of its spectrum */
    bool of_real_field;
} Line;

static inline int64_t spectrum_length(Line line) {
    return line.real ? line.modes / 2 + 1 : line.modes;
}

/* Such an axis needs no transform. */
static inline bool is_point(Line line) {
    return line.length == 1 && (line.kind == FOURIER || line.kind == UNTOUCHED);
}

static inline bool drops_modes(Line line) {
    return line.modes < line.length;
}

/* The kept modes that come from the far end of the whole spectrum. */
static inline int64_t negative_modes(Line line) {
    return line.kind == FOURIER && !line.real ? line.modes / 2 : 0;
}

/* A grid with an even number m of points has one mode for both m / 2 and -m / 2, its Nyquist mode.
 * To keep a real field real, the forward transform gives it their sum, and the backward one gives
 * each of them half of it. */
static inline bool folds_nyquist(Line line) {
    return line.of_real_field && line.kind == FOURIER && drops_modes(line) && line.modes % 2 == 0;
}

#endif
