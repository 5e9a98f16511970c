#include "base/integers.h"
#include "request.h"

#include <string.h>

#define LARGEST_SIZE (1024 * GIB)

static bool read_size(const char **text, int64_t *bytes) {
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
           *bytes <= LARGEST_SIZE;
}

static bool insert(Sizes *sizes, int64_t bytes, Error *error) {
    int at = 0;
    while (at < sizes->count && sizes->bytes[at] < bytes)
        at++;
    if (at < sizes->count && sizes->bytes[at] == bytes)
        return true;
    if (sizes->count == MOST_SIZES)
        return fail(error, FTB_BAD_OPTION, "--sizes takes at most %d sizes", MOST_SIZES);
    memmove(&sizes->bytes[at + 1], &sizes->bytes[at], (size_t)(sizes->count++ - at) * sizeof bytes);
    sizes->bytes[at] = bytes;
    return true;
}

bool sizes_parse(const char *text, Sizes *sizes, Error *error) {
    for (const char *at = text;; at++) {
        int64_t first = 0;
        bool valid = read_size(&at, &first);
        int64_t last = first;
        if (valid && *at == ':') {
            at++;
            valid = read_size(&at, &last) && last >= first;
        }
        if (!valid || (*at && *at != ','))
            return fail(error, FTB_BAD_OPTION,
                        "--sizes takes whole sizes from 1 B to 1 TiB, as a rising range (8:4MiB) "
                        "or a list (4K,512K), not '%s'",
                        text);
        for (int64_t bytes = first; bytes < last; bytes *= 2)
            insert(sizes, bytes, error);
        if (!insert(sizes, last, error) || !*at)
            return error->status == FTB_OK;
    }
}
