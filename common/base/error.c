#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(Error *error, int status, const char *format, ...) {
    if (error->status != STATUS_OK)
        return false;
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

void error_print(const Error *error) {
    fprintf(stderr, "ftbench: error: %s\n", error->message);
    fflush(stderr);
}
