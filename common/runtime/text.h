/* Growing strings. */
#ifndef FTBENCH_TEXT_H
#define FTBENCH_TEXT_H

#include "base/words.h"

#include <stdint.h>

typedef struct {
    char *text; /* NULL until something is added; the owner frees it */
    int64_t length, capacity;
} Text;

__attribute__((format(printf, 2, 3))) void text_add(Text *text, const char *format, ...);

#endif
