#include "runtime/command_line.h"

#include "base/scramble.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

/* An option as the command line has it. */
typedef struct {
    ShortText flag;
    const char *name, *values, *help;
    const OptionTable *table; /* NULL for one of the library's */
    const Option *option;
    const char *given;
} Flag;

typedef struct {
    Flag flags[MOST_OPTIONS];
    int count;
} Flags;

ShortText flag_of(const char *name) {
    ShortText flag;
    snprintf(flag.text, sizeof flag.text, "--%s", name);
    for (char *gap = strchr(flag.text, '_'); gap; gap = strchr(gap, '_'))
        *gap = '-';
    return flag;
}

static void add(Flags *flags, Flag flag) {
    assert(flags->count < MOST_OPTIONS);
    flag.flag = flag_of(flag.name);
    flags->flags[flags->count++] = flag;
}

static void add_table(Flags *flags, const OptionTable *table) {
    for (const Option *option = table->options; option < table->options + table->count; option++)
        add(flags, (Flag){.name = option->name,
                          .values = option->values,
                          .help = option->help,
                          .table = table,
                          .option = option});
}

static Flags flags_of(const CommandLine *line) {
    Flags flags = {.count = 0};
    add_table(&flags, &line->own);
    for (int i = 0; line->library && line->library->at(i).name; i++) {
        ftb_option option = line->library->at(i);
        if (!option.changes_calls)
            add(&flags, (Flag){.name = option.name, .values = option.values, .help = option.help});
    }
    add_table(&flags, &line->shared);
    return flags;
}

static Flag *find(Flags *flags, const char *word) {
    size_t length = strcspn(word, "=");
    for (Flag *flag = flags->flags; flag < flags->flags + flags->count; flag++)
        if (strlen(flag->flag.text) == length && strncmp(flag->flag.text, word, length) == 0)
            return flag;
    return NULL;
}

static bool takes_value(const Flag *flag) {
    return !flag->option || flag->option->kind != KIND_FLAG;
}

static bool store(const CommandLine *line, Flag *flag, const char *value, Error *error) {
    bool any_case = strchr(flag->values, '|') && !(flag->option && flag->option->kind == KIND_TEXT);
    if (flag->given &&
        (any_case ? strcasecmp(flag->given, value) : strcmp(flag->given, value)) != 0)
        return fail(error, FTB_BAD_OPTION, "%s is given as both '%s' and '%s'; keep one",
                    flag->flag.text, flag->given, value);
    flag->given = value;
    if (flag->table)
        return option_store(*flag->table, flag->option, value, flag->flag.text, error);
    return line->library->set(line->library->state, flag->name, value, error);
}

/* Each rank may choose its device, and paths may differ by node. */
static int64_t digest_of(const Flag *flag) {
    if (strcmp(flag->name, "device_index") == 0)
        return 0;
    bool is_path = starts_with(flag->values, "FILE") || starts_with(flag->values, "DIR");
    uint64_t digest = 1;
    for (const char *at = flag->given; *at && !is_path; at++)
        digest = scramble(digest + (uint64_t)tolower((unsigned char)*at));
    return (int64_t)digest;
}

bool command_line_parse(CommandLine *line, int argc, char **argv, Error *error) {
    options_reset(line->own);
    options_reset(line->shared);
    Flags flags = flags_of(line);
    for (int i = 1; i < argc; i++) {
        const char *word = strcmp(argv[i], "-h") == 0 ? "--help" : argv[i];
        Flag *flag = find(&flags, word);
        if (!flag)
            return fail(error, FTB_BAD_OPTION, "unknown option '%s'; --help lists them", word);
        const char *value = strchr(word, '=');
        if (!takes_value(flag) && value)
            return fail(error, FTB_BAD_OPTION, "%s takes no value", flag->flag.text);
        if (!takes_value(flag))
            value = "on";
        else if (value)
            value++;
        else if (i + 1 < argc && strncmp(argv[i + 1], "--", 2) != 0)
            value = argv[++i];
        if (!value || !*value)
            return fail(error, FTB_BAD_OPTION, "%s needs a value: %s", flag->flag.text,
                        flag->values);
        if (!store(line, flag, value, error))
            return false;
        line->digests[flag - flags.flags] = digest_of(flag);
    }
    return true;
}

ShortText command_line_flag(const CommandLine *line, int index) {
    return flags_of(line).flags[index].flag;
}

static void print_flag(const Flag *flag) {
    enum { COLUMN = 24 };
    int used = printf("  %s %s", flag->flag.text, flag->values);
    if (used >= COLUMN) {
        printf("\n");
        used = 0;
    }
    printf("%*s%s\n", COLUMN - used, "", flag->help);
}

static bool is_common(const Flag *flag) {
    return word_index("class|grid|algorithm|repeat|plan|ranks|test|sizes|json|bind", flag->name,
                      (int)strlen(flag->name)) >= 0;
}

void command_line_print_help(const CommandLine *line) {
    Flags flags = flags_of(line);
    for (int common = 1; common >= 0; common--) {
        puts(common ? "Common options:" : "\nFurther options:");
        for (const Flag *flag = flags.flags; flag < flags.flags + flags.count; flag++)
            if (is_common(flag) == common)
                print_flag(flag);
    }
}
