/* Between the library's options and the flags that stand for them. */
#ifndef FTBENCH_FLAGS_H
#define FTBENCH_FLAGS_H

#include "base/error.h"
#include "runtime/text.h"

/* Whether `status` is FTB_OK. Else takes the error of `options`, with options named as flags. */
bool library_succeeded(ftb_status status, const ftb_options *options, Error *error);
bool fail_in_flags(Error *error, ftb_status status, const char *text);

/* The flags that fix what --algorithm auto has chosen. The caller frees the text. */
Text tuned_flags(const ftb_info *info);

#endif
