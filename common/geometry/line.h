/* A line is the 1D transform along one axis. */
#ifndef FTBENCH_LINE_H
#define FTBENCH_LINE_H

#include <stdbool.h>
#include <stdint.h>

/* Each with its word in the option `kinds`, the kind of its inverse, and whether it is periodic.
 * The spectrum of a periodic kind ends in negative wave numbers, and a line of one point is its own
 * transform. */
#define EACH_LINE_KIND(KIND)                                                                       \
    KIND(FOURIER, "dft", FOURIER, true)                                                            \
    KIND(COSINE_1, "dct1", COSINE_1, false)                                                        \
    KIND(COSINE_2, "dct2", COSINE_3, false)                                                        \
    KIND(COSINE_3, "dct3", COSINE_2, false)                                                        \
    KIND(COSINE_4, "dct4", COSINE_4, false)                                                        \
    KIND(SINE_1, "dst1", SINE_1, false)                                                            \
    KIND(SINE_2, "dst2", SINE_3, false)                                                            \
    KIND(SINE_3, "dst3", SINE_2, false)                                                            \
    KIND(SINE_4, "dst4", SINE_4, false)                                                            \
    KIND(UNTOUCHED, "none", UNTOUCHED, false)

#define KIND_NAME(name, word, inverse, periodic) name,
#define KIND_WORD(name, word, inverse, periodic) word,
#define KIND_CHOICE(name, word, inverse, periodic) "|" word
#define KIND_INVERSE(name, word, inverse, periodic) inverse,
#define KIND_IS_PERIODIC(name, word, inverse, periodic) periodic,

typedef enum { EACH_LINE_KIND(KIND_NAME) } LineKind;

/* As in "dft|dct1". */
#define LINE_KIND_WORDS (&EACH_LINE_KIND(KIND_CHOICE)[1])

static inline const char *kind_word(LineKind kind) {
    return (const char *const[]){EACH_LINE_KIND(KIND_WORD)}[kind];
}

static inline LineKind inverse_kind(LineKind kind) {
    return (const LineKind[]){EACH_LINE_KIND(KIND_INVERSE)}[kind];
}

static inline bool is_periodic(LineKind kind) {
    return (const bool[]){EACH_LINE_KIND(KIND_IS_PERIODIC)}[kind];
}

typedef struct {
    LineKind kind;  /* of the forward transform */
    int64_t length; /* in the field; 0 where there is no line */
    int64_t modes;  /* the spectrum is that of so many points */
    bool halved;    /* a Fourier transform of real numbers, which keeps half of its spectrum */
    bool of_real_field;
} Line;

static inline int64_t spectrum_length(Line line) {
    return line.halved ? line.modes / 2 + 1 : line.modes;
}

/* Such an axis needs no transform. */
static inline bool is_point(Line line) {
    return line.length == 1 && (is_periodic(line.kind) || line.kind == UNTOUCHED);
}

static inline bool drops_modes(Line line) {
    return line.modes < line.length;
}

/* The kept modes that come from the far end of the whole spectrum. The others are its first. */
static inline int64_t negative_modes(Line line) {
    return is_periodic(line.kind) && !line.halved ? line.modes / 2 : 0;
}

/* A grid with an even number m of points has one mode for both m / 2 and -m / 2, its Nyquist mode.
 * To keep a real field real, the forward transform gives it their sum, and the backward one gives
 * each of them half of it. */
static inline bool folds_nyquist(Line line) {
    return line.of_real_field && is_periodic(line.kind) && drops_modes(line) && line.modes % 2 == 0;
}

#endif
