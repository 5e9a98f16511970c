#ifndef FTBENCH_OPTIONS_H
#define FTBENCH_OPTIONS_H

#include "base/option.h"
#include "plan/algorithm.h"
#include "plan/route.h"

enum { AUTOMATIC_ALGORITHM = ALGORITHMS };

typedef struct {
#define OPTION OPTION_FIELD
#include "options/options.def"
#undef OPTION
} Settings;

enum {
#define OPTION(name, ...) OPTION_INDEX_##name,
#include "options/options.def"
#undef OPTION
    OPTION_COUNT
};

/* The value that a choice has with this word, wherever options.def puts the word. */
#define CHOICE(name, word) choice_of(OPTION_INDEX_##name, word)
int choice_of(int option, const char *word);

static inline bool is_double(const Settings *given) {
    return given->precision == CHOICE(precision, "double");
}

static inline bool has_real_field(const Settings *given) {
    return given->type == CHOICE(type, "real");
}

static inline bool is_natural(const Settings *given) {
    return given->order == CHOICE(order, "natural");
}

static inline bool has_own_arrays(const Settings *given) {
    return given->layout == CHOICE(layout, "own");
}

static inline bool has_device(const Settings *given) {
    return given->device != CHOICE(device, "none");
}

static inline bool has_device_arrays(const Settings *given) {
    return given->arrays == CHOICE(arrays, "device");
}

static inline bool has_progress_thread(const Settings *given) {
    return given->progress == CHOICE(progress, "thread");
}

static inline bool asks_to_aggregate(const Settings *given) {
    return given->aggregate == CHOICE(aggregate, "on");
}

struct ftb_options {
    Settings settings;
    char *given[OPTION_COUNT]; /* as the caller wrote them */
    char *memory;
    int64_t memory_bytes;
    void *context;
    bool has_box[SIDES];
    ftb_box boxes[SIDES];
    Error spoiled; /* the first failure to set one */
    Error latest;
};

OptionTable settings_table(Settings *settings);

/* Those of `options`, which may be NULL. */
Settings settings_of(const ftb_options *options);

/* Keeps the error for ftb_options_error, and returns its status. */
ftb_status options_report(ftb_options *options, const Error *error);

#endif
