/* Numbers and choices as people write and read them. */
#ifndef FTBENCH_WORDS_H
#define FTBENCH_WORDS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Reads the decimal digits at *text and moves past them. False if none, or on overflow. */
bool read_digits(const char **text, int64_t *value);

/* The same for a whole number with a unit, from 1 B to 1 TiB. K is 1024, and KB 1000. */
bool read_size(const char **text, int64_t *bytes);

/* Reads "AxBx..." with exactly `count` factors, each from 1 to INT_MAX. */
bool read_product(const char *text, int count, int64_t *factors);

/* The position of `word` among "a|b|c" in either letter case, or -1. */
int word_index(const char *words, const char *word, int length);

typedef struct {
    char text[32];
} ShortText;

/* "128 KiB", "4.06 GiB". */
ShortText size_text(int64_t bytes);

static inline bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

#endif
