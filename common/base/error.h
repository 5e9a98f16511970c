/* Exit statuses, and errors that carry one. */
#ifndef FTBENCH_ERROR_H
#define FTBENCH_ERROR_H

#include <stdbool.h>

enum { STATUS_OK = 0, STATUS_UNVERIFIED = 1, STATUS_BAD_REQUEST = 2, STATUS_RUNTIME = 3 };

typedef struct {
    int status;
    char message[1024];
} Error;

/* Keeps the first error only, since later ones follow from it. Always returns false. */
__attribute__((format(printf, 3, 4))) bool fail(Error *error, int status, const char *format, ...);

void error_print(const Error *error);

#endif
