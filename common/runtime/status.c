#include "runtime/status.h"

#include <stdio.h>
#include <stdlib.h>

int exit_status_of(const Error *error) {
    switch (error->status) {
    case FTB_OK:
        return STATUS_OK;
    case FTB_NO_MEMORY:
    case FTB_FILE_ERROR:
    case FTB_RUNTIME_ERROR:
        return STATUS_RUNTIME;
    default:
        return STATUS_BAD_REQUEST;
    }
}

void error_print(const Error *error) {
    fprintf(stderr, "ftbench: error: %s\n", error->message);
    fflush(stderr);
}

void exit_alone(const Error *error) {
    error_print(error);
    exit(exit_status_of(error));
}
