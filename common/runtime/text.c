#include "runtime/text.h"

#include "runtime/allocate.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void reserve(Text *text, int64_t capacity) {
    if (text->text && capacity <= text->capacity)
        return;
    text->capacity = 2 * capacity;
    char *grown = allocate(text->capacity, 1);
    if (text->text)
        memcpy(grown, text->text, (size_t)text->length);
    free(text->text);
    text->text = grown;
}

void text_add(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int added = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    reserve(text, text->length + added + 1);
    va_start(arguments, format);
    vsnprintf(text->text + text->length, (size_t)added + 1, format, arguments);
    va_end(arguments);
    text->length += added;
}
