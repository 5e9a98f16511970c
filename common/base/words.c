#include "base/words.h"

#include "base/integers.h"

#include <limits.h>
#include <stdio.h>
#include <strings.h>

bool read_digits(const char **text, int64_t *value) {
    const char *start = *text;
    for (*value = 0; **text >= '0' && **text <= '9'; ++*text)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, **text - '0', value))
            return false;
    return *text != start;
}

int word_index(const char *words, const char *word, int length) {
    for (int index = 0; *words; index++) {
        size_t span = strcspn(words, "|");
        if (span == (size_t)length && strncasecmp(words, word, span) == 0)
            return index;
        words += span + (words[span] == '|');
    }
    return -1;
}

bool read_product(const char *text, int count, int64_t *factors) {
    for (int i = 0; i < count; i++) {
        if (!read_digits(&text, &factors[i]) || factors[i] < 1 || factors[i] > INT_MAX)
            return false;
        if (i + 1 < count && *text != 'x' && *text != 'X')
            return false;
        text += i + 1 < count;
    }
    return *text == '\0';
}

ShortText size_text(int64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    int unit = 0;
    for (; value >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    ShortText result;
    snprintf(result.text, sizeof result.text, "%.4g %s", value, units[unit]);
    return result;
}

bool read_size(const char **text, int64_t *bytes) {
    static const int64_t factors[] = {1,          KIB,        KIB,          1000, MIB,
                                      MIB,        1000000,    GIB,          GIB,  1000000000,
                                      1024 * GIB, 1024 * GIB, 1000000000000};
    *text += strspn(*text, " ");
    if (!read_digits(text, bytes))
        return false;
    *text += strspn(*text, " ");
    int length = (int)strcspn(*text, ",: ");
    int unit = length ? word_index("B|K|KiB|KB|M|MiB|MB|G|GiB|GB|T|TiB|TB", *text, length) : 0;
    *text += length;
    *text += strspn(*text, " ");
    return unit >= 0 && !__builtin_mul_overflow(*bytes, factors[unit], bytes) && *bytes >= 1 &&
           *bytes <= 1024 * GIB;
}
