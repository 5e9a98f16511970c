#include "base/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

bool read_digits(const char **text, int64_t *value) {
    const char *start = *text;
    for (*value = 0; **text >= '0' && **text <= '9'; ++*text)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, **text - '0', value))
            return false;
    return *text != start;
}

int word_index(const char *words, const char *word, int length) {
    for (int index = 0; *words; index++) {
        size_t span = strcspn(words, "|");
        if (span == (size_t)length && strncasecmp(words, word, span) == 0)
            return index;
        words += span + (words[span] == '|');
    }
    return -1;
}

static bool store_number(const Option *option, const char *value, Error *error) {
    const char *end = value;
    int64_t number = 0;
    if (!read_digits(&end, &number) || *end || number < option->least || number > option->most)
        return fail(error, STATUS_BAD_REQUEST,
                    "%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                    option->name, option->least, option->most, value);
    *option->number = number;
    return true;
}

static bool store(const Option *option, const char *value, Error *error) {
    if (option->number)
        return store_number(option, value, error);
    if (option->text) {
        *option->text = value;
        return true;
    }
    int index = word_index(option->argument, value, (int)strlen(value));
    if (index < 0)
        return fail(error, STATUS_BAD_REQUEST, "%s takes %s, not '%s'", option->name,
                    option->argument, value);
    *option->choice = index;
    return true;
}

/* Also numbers the option across all tables, in *position. */
static const Option *find(const OptionTable *tables, int table_count, const char *word,
                          int *position) {
    size_t length = strcspn(word, "=");
    *position = 0;
    for (int t = 0; t < table_count; t++)
        for (int i = 0; i < tables[t].count; i++, ++*position) {
            const char *name = tables[t].options[i].name;
            if (strlen(name) == length && strncmp(name, word, length) == 0)
                return &tables[t].options[i];
        }
    return NULL;
}

enum { MOST_OPTIONS = 64 };

bool options_parse(const OptionTable *tables, int table_count, int argc, char **argv,
                   Error *error) {
    const char *given[MOST_OPTIONS] = {0};
    for (int i = 1; i < argc; i++) {
        int position = 0;
        const char *word = strcmp(argv[i], "-h") == 0 ? "--help" : argv[i];
        const Option *option = find(tables, table_count, word, &position);
        if (!option)
            return fail(error, STATUS_BAD_REQUEST, "unknown option '%s'; --help lists them", word);
        const char *value = strchr(word, '=');
        if (option->flag && value)
            return fail(error, STATUS_BAD_REQUEST, "%s takes no value", option->name);
        if (option->flag) {
            *option->flag = true;
            continue;
        }
        if (value)
            value++;
        else if (i + 1 < argc && strncmp(argv[i + 1], "--", 2) != 0)
            value = argv[++i];
        if (!value || !*value)
            return fail(error, STATUS_BAD_REQUEST, "%s needs a value: %s", option->name,
                        option->argument);
        const char *earlier = given[position];
        if (earlier && (option->text ? strcmp(earlier, value) : strcasecmp(earlier, value)) != 0)
            return fail(error, STATUS_BAD_REQUEST, "%s is given as both '%s' and '%s'; keep one",
                        option->name, earlier, value);
        given[position] = value;
        if (!store(option, value, error))
            return false;
    }
    return true;
}

void options_print_help(const OptionTable *tables, int table_count) {
    enum { COLUMN = 24 };
    for (int t = 0; t < table_count; t++)
        for (int i = 0; i < tables[t].count; i++) {
            const Option *option = &tables[t].options[i];
            int used = printf("  %s %s", option->name, option->flag ? "" : option->argument);
            if (used >= COLUMN) {
                printf("\n");
                used = 0;
            }
            printf("%*s%s\n", COLUMN - used, "", option->help);
        }
}
