#include "base/integers.h"
#include "base/words.h"
#include "request.h"

#include <string.h>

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
