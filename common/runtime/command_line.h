/* A command-line parser. The options' declarations drive parsing, range checks and --help. */
#ifndef FTBENCH_COMMAND_LINE_H
#define FTBENCH_COMMAND_LINE_H

#include "base/option.h"
#include "base/words.h"

/* The library's options, for a program that takes them as flags. */
typedef struct {
    ftb_option (*at)(int index);
    bool (*set)(void *state, const char *name, const char *value, Error *error);
    void *state;
} LibraryFlags;

typedef struct {
    OptionTable own, shared;
    const LibraryFlags *library; /* or NULL */
} CommandLine;

bool command_line_parse(const CommandLine *line, int argc, char **argv, Error *error);
void command_line_print_help(const CommandLine *line);

/* "--node-size" for node_size. */
ShortText flag_of(const char *name);

#endif
