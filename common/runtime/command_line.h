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

enum { MOST_OPTIONS = 64 };

typedef struct {
    OptionTable own, shared;
    const LibraryFlags *library;   /* or NULL */
    int64_t digests[MOST_OPTIONS]; /* of what was given for each option, for ranks to compare */
} CommandLine;

bool command_line_parse(CommandLine *line, int argc, char **argv, Error *error);
void command_line_print_help(const CommandLine *line);

/* The option that a digest stands for. */
ShortText command_line_flag(const CommandLine *line, int index);

/* "--node-size" for node_size. */
ShortText flag_of(const char *name);

#endif
