#ifndef FTBENCH_OPTIONS_H
#define FTBENCH_OPTIONS_H

#include "base/option.h"
#include "device/device.h"
#include "plan/reshape.h"
#include "plan/route.h"

/* The values of the choices, in the order of their words in options.def. A choice that has no
 * default there may also be UNSET, so compare it with a value. */
enum { AUTOMATIC_ALGORITHM = ALGORITHMS };
enum { OFF, ON };
enum { SYNC_BARRIER, SYNC_SIGNAL };
enum { PROGRESS_POLL, PROGRESS_THREAD };
enum { TYPE_COMPLEX, TYPE_REAL };
enum { ORDER_TRANSPOSED, ORDER_NATURAL };
enum { LAYOUT_BOXES, LAYOUT_OWN };
enum { EFFORT_MEASURE, EFFORT_ESTIMATE };
enum { ARRAYS_HOST, ARRAYS_DEVICE };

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

static inline Precision precision_of(const Settings *given) {
    return (Precision)given->precision;
}

static inline bool has_real_field(const Settings *given) {
    return given->type == TYPE_REAL;
}

static inline bool is_natural(const Settings *given) {
    return given->order == ORDER_NATURAL;
}

static inline bool has_own_arrays(const Settings *given) {
    return given->layout == LAYOUT_OWN;
}

static inline bool has_device(const Settings *given) {
    return given->device != NO_DEVICE;
}

static inline bool has_device_arrays(const Settings *given) {
    return given->arrays == ARRAYS_DEVICE;
}

static inline bool has_progress_thread(const Settings *given) {
    return given->progress == PROGRESS_THREAD;
}

static inline bool asks_to_aggregate(const Settings *given) {
    return given->aggregate == ON;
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
