/* Options are declared once, in options.def files, which the Python tool reads too. A line
 *
 *     OPTION(name, KIND, ROLE, "values", "help", further fields of Option)
 *
 * becomes a field of a struct under OPTION_FIELD, and a row of a table under OPTION_ROW. */
#ifndef FTBENCH_OPTION_H
#define FTBENCH_OPTION_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef enum { KIND_FLAG, KIND_NUMBER, KIND_CHOICE, KIND_TEXT } OptionKind;

typedef enum {
    ROLE_PROBLEM,  /* what is computed, and with how many CPUs: runs that differ are not compared */
    ROLE_METHOD,   /* how it is computed: runs that differ are different variants */
    ROLE_TUNED,    /* the same, and the tuner chooses it if the user does not */
    ROLE_SAMPLING, /* how much is measured */
    ROLE_CONTROL,  /* files, and questions in place of a run */
    ROLE_CALLS,    /* how a program calls the library */
} OptionRole;

typedef struct {
    const char *name;
    OptionKind kind;
    OptionRole role;
    size_t offset;      /* of its field */
    const char *values; /* for a choice, its words: "off|on" */
    const char *help;
    int64_t least, most;
    const char *otherwise; /* the default. Without one, a number or a choice is UNSET */
} Option;

typedef struct {
    const Option *options;
    int count;
    void *values; /* the struct with their fields */
} OptionTable;

enum { UNSET = -1 };

#define FIELD_FLAG bool
#define FIELD_NUMBER int64_t
#define FIELD_CHOICE int /* the index of the word */
#define FIELD_TEXT const char *

#define OPTION_FIELD(field, type, ...) FIELD_##type field;
#define OPTION_ROW(owner, field, type, purpose, words, ...)                                        \
    {.name = #field,                                                                               \
     .kind = KIND_##type,                                                                          \
     .role = ROLE_##purpose,                                                                       \
     .offset = offsetof(owner, field),                                                             \
     .values = (words),                                                                            \
     .help = __VA_ARGS__},

void options_reset(OptionTable table);

/* By the first `length` characters of `name`, in which - counts as _. NULL if there is none. */
const Option *option_find(OptionTable table, const char *name, size_t length);

/* A text is not copied. Errors call the option `shown`. */
bool option_store(OptionTable table, const Option *option, const char *value, const char *shown,
                  Error *error);

/* The field as a number, which for a text is its hash. */
int64_t option_value(OptionTable table, const Option *option);

static inline int64_t given_or(int64_t value, int64_t otherwise) {
    return value == UNSET ? otherwise : value;
}

#endif
