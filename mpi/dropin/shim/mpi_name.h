#ifndef FTBENCH_DROPIN_MPI_NAME_H
#define FTBENCH_DROPIN_MPI_NAME_H

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    char text[64];
} MpiName;

/* The words of an MPI's description of itself, up to its major version: open-mpi-4, or mpich-5.
 * Libraries of one name can stand in for each other. */
static inline MpiName mpi_name(int (*get_library_version)(char *, int *)) {
    static char version[1 << 16]; /* MPI_MAX_LIBRARY_VERSION_STRING is 8192 at most so far */
    get_library_version(version, &(int){0});
    MpiName name = {""};
    for (char *at = version; *at; at++) {
        int length = 0;
        bool is_number = isdigit((unsigned char)*at);
        for (; is_number ? isdigit((unsigned char)at[length]) : isalpha((unsigned char)at[length]);
             length++)
            at[length] |= 'a' - 'A'; /* tolower would follow the program's locale */
        size_t used = strlen(name.text);
        if (is_number || (length > 1 && strncmp(at, "version", strlen("version")) != 0))
            snprintf(name.text + used, sizeof name.text - used, "%s%.*s", used ? "-" : "", length,
                     at);
        if (is_number)
            break;
        at += length ? length - 1 : 0;
    }
    return name;
}

#endif
