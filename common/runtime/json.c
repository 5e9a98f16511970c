#include "runtime/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The length of the well-formed multi-byte UTF-8 sequence at `bytes`, or 0. */
static int utf8_length(const unsigned char *bytes) {
    if (bytes[0] < 0xC2 || bytes[0] > 0xF4)
        return 0;
    int length = 2 + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    unsigned code = bytes[0] & (0x7FU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < smallest[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

static void add_quoted(Text *json, const char *value) {
    text_add(json, "\"");
    for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
        int length = utf8_length(at);
        if (length) {
            text_add(json, "%.*s", length, (const char *)at);
            at += length - 1;
        } else if (*at == '"' || *at == '\\') {
            text_add(json, "\\%c", *at);
        } else if (*at < 0x20 || *at >= 0x80) {
            text_add(json, "\\u%04x", *at < 0x20 ? *at : 0xFFFDU);
        } else {
            text_add(json, "%c", *at);
        }
    }
    text_add(json, "\"");
}

static void begin_value(Text *json, const char *key) {
    if (json->length && !strchr("{[\n", json->text[json->length - 1]))
        text_add(json, ", ");
    if (key) {
        add_quoted(json, key);
        text_add(json, ": ");
    }
}

void json_open(Text *json, const char *key, char bracket) {
    begin_value(json, key);
    text_add(json, "%c", bracket);
}

void json_close(Text *json, char bracket) {
    text_add(json, "%c", bracket);
}

void json_null(Text *json, const char *key) {
    begin_value(json, key);
    text_add(json, "null");
}

void json_bool(Text *json, const char *key, bool value) {
    begin_value(json, key);
    text_add(json, "%s", value ? "true" : "false");
}

void json_integer(Text *json, const char *key, int64_t value) {
    begin_value(json, key);
    text_add(json, "%" PRId64, value);
}

void json_number(Text *json, const char *key, double value) {
    if (!isfinite(value)) {
        json_null(json, key);
        return;
    }
    begin_value(json, key);
    text_add(json, "%.16g", value);
}

void json_numbers(Text *json, const char *key, const double *values, int64_t count) {
    json_open(json, key, '[');
    for (int64_t i = 0; i < count; i++)
        json_number(json, NULL, values[i]);
    json_close(json, ']');
}

void json_string(Text *json, const char *key, const char *value) {
    if (!value) {
        json_null(json, key);
        return;
    }
    begin_value(json, key);
    add_quoted(json, value);
}
