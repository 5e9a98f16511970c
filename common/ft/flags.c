#include "ft/flags.h"

#include "runtime/command_line.h"

#include <inttypes.h>
#include <stdlib.h>

/* The option that `text` starts with as `name`, or NULL. */
static const char *quoted_option(const char *text) {
    for (int i = 0; text[0] == '`' && ftb_option_at(i).name; i++) {
        const char *name = ftb_option_at(i).name;
        if (starts_with(text + 1, name) && text[1 + strlen(name)] == '`')
            return name;
    }
    return NULL;
}

bool fail_in_flags(Error *error, ftb_status status, const char *text) {
    Text message = {0};
    for (const char *at = text; *at; at++) {
        const char *name = quoted_option(at);
        if (name)
            text_add(&message, "%s", flag_of(name).text);
        else
            text_add(&message, "%c", *at);
        at += name ? strlen(name) + 1 : 0;
    }
    fail(error, status, "%s", message.text ? message.text : ftb_status_text(status));
    free(message.text);
    return false;
}

bool library_succeeded(ftb_status status, const ftb_options *options, Error *error) {
    return status == FTB_OK || fail_in_flags(error, status, ftb_options_error(options));
}

Text tuned_flags(const ftb_info *info) {
    Text flags = {0};
    text_add(&flags, "--algorithm %s --poll %" PRId64 " --window %" PRId64, info->algorithm,
             info->poll, info->window);
    text_add(&flags, " --stream %s --procs %dx%d", info->stream ? "on" : "off", info->process_rows,
             info->process_columns);
    bool implied =
        info->batch == 0 || (info->batch == 1 && strcmp(info->algorithm, "pencils") == 0);
    if (!implied)
        text_add(&flags, " --batch %" PRId64, info->batch);
    if (info->planes)
        text_add(&flags, " --planes %" PRId64, info->planes);
    if (info->aggregate)
        text_add(&flags, " --aggregate on");
    if (info->pad >= 0)
        text_add(&flags, " --pad %" PRId64, info->pad);
    return flags;
}
