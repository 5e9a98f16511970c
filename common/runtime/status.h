/* The programs' exit statuses, and how an error becomes one. */
#ifndef FTBENCH_STATUS_H
#define FTBENCH_STATUS_H

#include "base/error.h"

enum { STATUS_OK = 0, STATUS_UNVERIFIED = 1, STATUS_BAD_REQUEST = 2, STATUS_RUNTIME = 3 };

int exit_status_of(const Error *error);
void error_print(const Error *error);

/* Prints the error and ends this process, with no word to other ranks. */
__attribute__((noreturn)) void exit_alone(const Error *error);

#endif
