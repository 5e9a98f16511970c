/* An error: its kind, and a message that names the cause and the remedy. */
#ifndef FTBENCH_ERROR_H
#define FTBENCH_ERROR_H

#include "ftbench.h"

#include <stdbool.h>

typedef struct {
    ftb_status status;
    char message[1024];
} Error;

/* Keeps the first error only, since later ones follow from it. Always returns false. */
__attribute__((format(printf, 3, 4))) bool fail(Error *error, ftb_status status, const char *format,
                                                ...);

#endif
