/* Growing strings, and sizes as people read them. */
#ifndef FTBENCH_TEXT_H
#define FTBENCH_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    char *text; /* NULL until something is added; the owner frees it */
    int64_t length, capacity;
} Text;

__attribute__((format(printf, 2, 3))) void text_add(Text *text, const char *format, ...);

typedef struct {
    char text[32];
} ShortText;

/* "128 KiB", "4.06 GiB". */
ShortText size_text(int64_t bytes);

static inline bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

#endif
