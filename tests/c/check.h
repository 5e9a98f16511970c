#ifndef FTBENCH_CHECK_H
#define FTBENCH_CHECK_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(bool holds, const char *text, const char *file, int line) {
    if (holds)
        return;
    fprintf(stderr, "%s:%d: %s does not hold\n", file, line, text);
    exit(1);
}

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

#endif
