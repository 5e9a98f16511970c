#include "base/option.h"

#include "base/scramble.h"
#include "base/words.h"

#include <inttypes.h>

static void *field_of(OptionTable table, const Option *option) {
    return (char *)table.values + option->offset;
}

void options_reset(OptionTable table) {
    for (const Option *option = table.options; option < table.options + table.count; option++) {
        void *field = field_of(table, option);
        if (option->otherwise)
            option_store(table, option, option->otherwise, option->name, &(Error){0});
        else if (option->kind == KIND_NUMBER)
            *(int64_t *)field = UNSET;
        else if (option->kind == KIND_CHOICE)
            *(int *)field = UNSET;
        else if (option->kind == KIND_TEXT)
            *(const char **)field = NULL;
        else
            *(bool *)field = false;
    }
}

const Option *option_find(OptionTable table, const char *name, size_t length) {
    for (const Option *option = table.options; option < table.options + table.count; option++) {
        size_t same = 0;
        while (same < length && option->name[same] == (name[same] == '-' ? '_' : name[same]))
            same++;
        if (same == length && !option->name[same])
            return option;
    }
    return NULL;
}

static bool store_number(int64_t *field, const Option *option, const char *value, const char *shown,
                         Error *error) {
    const char *end = value;
    int64_t number = 0;
    if (!read_digits(&end, &number) || *end || number < option->least || number > option->most)
        return fail(error, FTB_BAD_OPTION,
                    "%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", shown,
                    option->least, option->most, value);
    *field = number;
    return true;
}

static bool store_choice(int *field, const Option *option, const char *value, const char *shown,
                         Error *error) {
    int index = word_index(option->values, value, (int)strlen(value));
    if (index < 0)
        return fail(error, FTB_BAD_OPTION, "%s takes %s, not '%s'", shown, option->values, value);
    *field = index;
    return true;
}

bool option_store(OptionTable table, const Option *option, const char *value, const char *shown,
                  Error *error) {
    void *field = field_of(table, option);
    if (option->kind == KIND_NUMBER)
        return store_number(field, option, value, shown, error);
    if (option->kind == KIND_CHOICE)
        return store_choice(field, option, value, shown, error);
    if (option->kind == KIND_TEXT)
        *(const char **)field = value;
    else
        *(bool *)field = true;
    return true;
}

int64_t option_value(OptionTable table, const Option *option) {
    const void *field = field_of(table, option);
    if (option->kind == KIND_NUMBER)
        return *(const int64_t *)field;
    if (option->kind == KIND_CHOICE)
        return *(const int *)field;
    if (option->kind == KIND_FLAG)
        return *(const bool *)field;
    const char *text = *(const char *const *)field;
    return text ? (int64_t)(hash_text(text) >> 1) : UNSET;
}
