/* Writes one line of JSON. `key` is NULL for the outermost value and inside arrays. */
#ifndef FTBENCH_JSON_H
#define FTBENCH_JSON_H

#include "runtime/text.h"

#include <stdbool.h>

void json_open(Text *json, const char *key, char bracket);
void json_close(Text *json, char bracket);
void json_null(Text *json, const char *key);
void json_bool(Text *json, const char *key, bool value);
void json_integer(Text *json, const char *key, int64_t value);
/* JSON has no NaN or infinity: they become null. */
void json_number(Text *json, const char *key, double value);
void json_numbers(Text *json, const char *key, const double *values, int64_t count);
/* NULL becomes null, and bytes that are not UTF-8 become U+FFFD. */
void json_string(Text *json, const char *key, const char *value);

#endif
