#ifndef FTBENCH_OPTIONS_H
#define FTBENCH_OPTIONS_H

#include "base/option.h"
#include "plan/algorithm.h"

enum { AUTOMATIC_ALGORITHM = ALGORITHMS };

typedef struct {
#define OPTION OPTION_FIELD
#include "api/options.def"
#undef OPTION
} Settings;

enum {
#define OPTION(name, ...) OPTION_INDEX_##name,
#include "api/options.def"
#undef OPTION
    OPTION_COUNT
};

struct ftb_options {
    Settings settings;
    char *given[OPTION_COUNT]; /* as the caller wrote them */
    char *memory;
    int64_t memory_bytes;
    void *context;
    Error spoiled; /* the first failure to set one */
    Error latest;
};

OptionTable settings_table(Settings *settings);

/* Those of `options`, which may be NULL. */
Settings settings_of(const ftb_options *options);

/* Keeps the error for ftb_options_error, and returns its status. */
ftb_status options_report(ftb_options *options, const Error *error);

#endif
