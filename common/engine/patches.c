#include "engine/patches.h"

#include "base/integers.h"
#include "machine/stores.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

void list_rows(Patches patches, char **rows) {
    for (const Patch *patch = patches.patches; patch < patches.patches + patches.count; patch++)
        for (int64_t i = 0; i < patch->rows.count; i++)
            rows[patch->rows.start + i] = patch->address + i * patch->pitch;
}

/* When the axes are in another order, a column is dense in memory, and lies far from the last. */
INLINE void prefetch_column(Patch part, int64_t spacing, int bytes, int64_t column) {
    enum { COLUMNS_AHEAD = 16 };
    bool is_short = part.pitch == bytes && bytes < CACHE_LINE;
    for (int64_t done = 0; is_short && done < part.rows.count * bytes + CACHE_LINE;
         done += CACHE_LINE)
        __builtin_prefetch(part.address + (column + COLUMNS_AHEAD) * spacing + done);
}

/* A call would cost more than these few moves, which may overlap. */
INLINE void copy_short(char *to, const char *from, int bytes) {
    enum { MOVED = 16 };
    if (bytes <= MOVED) {
        memcpy(to, from, (size_t)bytes);
        return;
    }
    int last = bytes - MOVED;
    memcpy(to, from, MOVED);
    for (int done = MOVED; done < CACHE_LINE; done += MOVED)
        memcpy(to + min64(done, last), from + min64(done, last), MOVED);
}

/* So the rows are the inner loop. */
INLINE void copy_spaced(Patch part, int64_t spacing, int bytes, int element_bytes,
                        char *const *buffer, bool fetches, bool stream) {
    for (int64_t at = 0; at < part.bytes.count; at += element_bytes, part.address += spacing) {
        prefetch_column(part, spacing, bytes, 0);
#pragma GCC unroll 4
        for (int64_t i = 0; i < part.rows.count; i++) {
            char *place = part.address + i * part.pitch;
            char *kept = buffer[part.rows.start + i] + part.bytes.start + at;
            if (bytes < CACHE_LINE)
                copy_short(fetches ? kept : place, fetches ? place : kept, bytes);
            else
                copy_bytes(fetches ? kept : place, fetches ? place : kept, bytes, stream);
            if (fetches && bytes < element_bytes)
                memset(kept + bytes, 0, (size_t)(element_bytes - bytes));
        }
    }
}

enum { WORD = sizeof(uint64_t) };
typedef uint64_t TwoWords __attribute__((vector_size(2 * WORD), aligned(1), may_alias));

/* The same for dense columns of words, two by two. Returns the part that is left. */
INLINE Patch copy_squares(Patch part, int64_t spacing, char *const *buffer, bool fetches) {
    char *const *rows = buffer + part.rows.start;
    while (part.pitch == WORD && part.rows.count % 2 == 0 && part.bytes.count > WORD) {
        prefetch_column(part, spacing, WORD, 0);
        prefetch_column(part, spacing, WORD, 1);
#pragma GCC unroll 4
        for (int64_t i = 0; i < part.rows.count; i += 2) {
            char *places[] = {part.address + i * WORD, part.address + spacing + i * WORD};
            char *kept[] = {rows[i] + part.bytes.start, rows[i + 1] + part.bytes.start};
            char **from = fetches ? places : kept;
            char **to = fetches ? kept : places;
            TwoWords a = *(TwoWords *)from[0];
            TwoWords b = *(TwoWords *)from[1];
            *(TwoWords *)to[0] = (TwoWords){a[0], b[0]};
            *(TwoWords *)to[1] = (TwoWords){a[1], b[1]};
        }
        part.bytes.start += sizeof(TwoWords);
        part.bytes.count -= sizeof(TwoWords);
        part.address += 2 * spacing;
    }
    return part;
}

/* Constant sizes turn the copies into single moves. */
INLINE void copy_elements(Patches patches, Patch part, char *const *buffer, bool fetches,
                          bool stream) {
    int64_t spacing = patches.view->spacing;
    int bytes = patches.view->element_bytes;
    if (bytes != patches.element_bytes)
        copy_spaced(part, spacing, bytes, patches.element_bytes, buffer, fetches, stream);
    else if (bytes == 16)
        copy_spaced(part, spacing, 16, 16, buffer, fetches, stream);
    else if (bytes == 8)
        copy_spaced(copy_squares(part, spacing, buffer, fetches), spacing, 8, 8, buffer, fetches,
                    stream);
    else if (bytes == 4)
        copy_spaced(part, spacing, 4, 4, buffer, fetches, stream);
    else
        copy_spaced(part, spacing, bytes, bytes, buffer, fetches, stream);
}

INLINE void copy_rows(Patches patches, Range rows, char *const *buffer, bool fetches, bool stream) {
    for (const Patch *patch = patches.patches; patch < patches.patches + patches.count; patch++) {
        Patch part = *patch;
        part.rows = range_intersection(patch->rows, rows);
        if (!part.rows.count)
            continue;
        part.address += (part.rows.start - patch->rows.start) * part.pitch;
        if (patches.view->element_bytes && !patches.view->whole_rows) {
            copy_elements(patches, part, buffer, fetches, stream);
            continue;
        }
        for (int64_t i = 0; i < part.rows.count; i++) {
            char *place = part.address + i * part.pitch;
            char *kept = buffer[part.rows.start + i] + part.bytes.start;
            copy_bytes(fetches ? kept : place, fetches ? place : kept, part.bytes.count, stream);
        }
    }
}

void fetch_rows(Patches patches, Range rows, char *const *buffer, bool stream) {
    copy_rows(patches, rows, buffer, true, stream);
}

void store_rows(Patches patches, Range rows, char *const *buffer, bool stream) {
    copy_rows(patches, rows, buffer, false, stream);
}
