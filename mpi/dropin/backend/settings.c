#include "settings.h"

#include "base/memory.h"
#include "base/words.h"

#include <stdlib.h>

const char *options_text(void) {
    const char *text = getenv("FTBENCH_OPTIONS");
    return text ? text : "";
}

bool is_verbose(void) {
    const char *text = getenv("FTBENCH_VERBOSE");
    return text && *text && strcmp(text, "0") != 0;
}

static void apply_word(char *word, ftb_options *options, Carrier *carrier, Error *error) {
    char *value = word;
    const char *name = strsep(&value, "=");
    if (!value) {
        fail(error, FTB_BAD_OPTION,
             "'%s' has no value; write NAME=VALUE, with spaces only between options", name);
    } else if (strcmp(name, "transport") == 0) {
        int index = word_index("mpi|rma|fftw", value, (int)strlen(value));
        if (index < 0)
            fail(error, FTB_BAD_OPTION, "`transport` takes mpi, rma or fftw, not '%s'", value);
        else
            *carrier = (Carrier)index;
    } else if (ftb_options_set(options, name, value) != FTB_OK) {
        fail(error, FTB_BAD_OPTION, "%s", ftb_options_error(options));
    }
}

static void check_only_method(const ftb_options *options, Error *error) {
    for (int i = 0; ftb_option_at(i).name; i++) {
        ftb_option option = ftb_option_at(i);
        if (ftb_options_get(options, option.name) &&
            (option.changes_calls ||
             word_index("precision|threads|wisdom", option.name, (int)strlen(option.name)) >= 0))
            fail(error, FTB_BAD_OPTION, "`%s` follows from the program's calls, and cannot be set",
                 option.name);
    }
    const char *engine = ftb_options_get(options, "engine");
    if (engine && word_index("fftw", engine, (int)strlen(engine)) == 0)
        fail(error, FTB_BAD_OPTION, "the drop-in has only the `engine` vector");
}

Carrier options_apply(const char *text, ftb_options *options, Error *error) {
    Carrier carrier = ON_MPI;
    char *copy = strdup(text);
    if (!copy || !options)
        fail_for_tables(error);
    for (char *rest = copy, *word; (word = strsep(&rest, " \t\r\n"));)
        if (*word)
            apply_word(word, options, &carrier, error);
    free(copy);
    check_only_method(options, error);
    return carrier;
}
