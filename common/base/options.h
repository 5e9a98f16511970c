/* A command-line parser. One table drives parsing, range checks and --help. */
#ifndef FTBENCH_OPTIONS_H
#define FTBENCH_OPTIONS_H

#include "base/error.h"

#include <stdint.h>

/* Exactly one of flag, number, choice and text points at the option's value. */
typedef struct {
    const char *name;
    const char *argument; /* for a choice, its words: "off|on" */
    const char *help;
    bool *flag;
    int64_t *number;
    int64_t least, most;
    int *choice; /* the index of the word, in either letter case */
    const char **text;
} Option;

typedef struct {
    const Option *options;
    int count;
} OptionTable;

enum { UNSET = -1 };

bool options_parse(const OptionTable *tables, int table_count, int argc, char **argv, Error *error);
void options_print_help(const OptionTable *tables, int table_count);

/* Reads the decimal digits at *text and moves past them. False if none, or on overflow. */
bool read_digits(const char **text, int64_t *value);

/* The position of `word` among "a|b|c" in either letter case, or -1. */
int word_index(const char *words, const char *word, int length);

#endif
