#include "options/options.h"

#include "base/memory.h"
#include "base/words.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const Option declared[OPTION_COUNT] = {
#define OPTION(...) OPTION_ROW(Settings, __VA_ARGS__)
#include "options/options.def"
#undef OPTION
};

OptionTable settings_table(Settings *settings) {
    return (OptionTable){.options = declared, .count = OPTION_COUNT, .values = settings};
}

Settings settings_of(const ftb_options *options) {
    if (options)
        return options->settings;
    Settings defaults = {0};
    options_reset(settings_table(&defaults));
    return defaults;
}

ftb_status options_report(ftb_options *options, const Error *error) {
    if (options)
        options->latest = *error;
    return error->status;
}

static ftb_status spoil(ftb_options *options, const Error *error) {
    if (options->spoiled.status == FTB_OK)
        options->spoiled = *error;
    return options_report(options, error);
}

ftb_options *ftb_options_create(int version) {
    ftb_options *options = calloc(1, sizeof *options);
    if (!options)
        return NULL;
    options->settings = settings_of(NULL);
    if (version < 1 || version > FTB_VERSION)
        fail(&options->spoiled, FTB_UNSUPPORTED,
             "the program asks for version %d of the interface, and this library has %d", version,
             FTB_VERSION);
    return options;
}

void ftb_options_destroy(ftb_options *options) {
    for (int i = 0; options && i < OPTION_COUNT; i++)
        free(options->given[i]);
    free(options);
}

static const Option *find(const char *name) {
    return name ? option_find(settings_table(NULL), name, strlen(name)) : NULL;
}

static void store(ftb_options *options, const Option *option, const char *value, Error *error) {
    char shown[32];
    snprintf(shown, sizeof shown, "`%s`", option->name);
    char *copy = strdup(value);
    if (!copy)
        fail_for_tables(error);
    if (!copy || !option_store(settings_table(&options->settings), option, copy, shown, error)) {
        free(copy);
        return;
    }
    free(options->given[option - declared]);
    options->given[option - declared] = copy;
}

ftb_status ftb_options_set(ftb_options *options, const char *name, const char *value) {
    if (!options)
        return FTB_BAD_ARGUMENT;
    Error error = {0};
    const Option *option = find(name);
    if (!name || !value)
        fail(&error, FTB_BAD_ARGUMENT, "an option's name or value is a null pointer");
    else if (!option)
        fail(&error, FTB_BAD_OPTION, "there is no option '%s'", name);
    else
        store(options, option, value, &error);
    return spoil(options, &error);
}

const char *ftb_options_get(const ftb_options *options, const char *name) {
    const Option *option = find(name);
    return options && option ? options->given[option - declared] : NULL;
}

ftb_status ftb_options_set_memory(ftb_options *options, void *memory, int64_t bytes) {
    if (!options)
        return FTB_BAD_ARGUMENT;
    Error error = {0};
    if ((uintptr_t)memory % sizeof(double) || bytes < 0)
        fail(&error, FTB_BAD_ARGUMENT,
             "the memory handed over must be aligned to 8 bytes, and its size not negative");
    options->memory = memory;
    options->memory_bytes = bytes;
    return spoil(options, &error);
}

ftb_status ftb_options_set_boxes(ftb_options *options, const ftb_box *field,
                                 const ftb_box *spectrum) {
    if (!options)
        return FTB_BAD_ARGUMENT;
    const ftb_box *const boxes[SIDES] = {field, spectrum};
    for (Side side = FIELD; side < SIDES; side++) {
        options->has_box[side] = boxes[side] != NULL;
        options->boxes[side] = boxes[side] ? *boxes[side] : (ftb_box){.elements = 0};
    }
    return FTB_OK;
}

ftb_status ftb_options_set_context(ftb_options *options, void *context) {
    if (!options)
        return FTB_BAD_ARGUMENT;
    options->context = context;
    return FTB_OK;
}

const char *ftb_options_error(const ftb_options *options) {
    return options ? options->latest.message : "";
}

ftb_option ftb_option_at(int index) {
    if (index < 0 || index >= OPTION_COUNT)
        return (ftb_option){0};
    const Option *option = &declared[index];
    return (ftb_option){.name = option->name,
                        .values = option->values,
                        .help = option->help,
                        .changes_calls = option->role == ROLE_CALLS};
}
