/* Prefetches that are spread over the butterflies, so that memory overlaps with arithmetic. Columns
 * fetch their next tile. Rows fetch the next rows, and the places that their own results go to.
 * The butterflies are bound by instruction count, so a step computes few addresses. */
#ifndef FTBENCH_PREFETCH_H
#define FTBENCH_PREFETCH_H

#include "engine/vector/lanes.h"

enum { LINE = 64, TILE_BYTES = 2 * VECTOR_BYTES < LINE ? LINE : 2 * VECTOR_BYTES };

typedef struct {
    char *const *rows; /* columns: the plane. Rows: their targets, or NULL if those are streamed */
    const char *stretch; /* rows: the next ones, which follow each other in memory */
    int64_t offset;      /* columns: of the next tile in a row, unless the plane is packed */
    int packed_shift;    /* the engine's row_shift if the plane is packed, or 0 */
    uint64_t next, end;  /* in TILE_BYTES */
} Prefetcher;

/* How much to fetch after a butterfly. A tile's stages must add up to its length: two of radix 8,
 * or two of radix 16. The first stage has misses of its own to wait for, so it fetches least. */
enum { PREFETCHES = 4, WIDE_FIRST_PREFETCHES = 4, WIDE_LAST_PREFETCHES = 12 };

INLINE void prefetch_tiles(const char *first, int count) {
    UNROLLED for (int line = 0; line < count * TILE_BYTES; line += LINE)
        __builtin_prefetch(first + line, 0, 2);
}

INLINE void prefetch_step(Prefetcher *b, bool rows, int count) {
    uint64_t next = b->next;
    if (next + count > b->end)
        return;
    b->next += count;
    if (rows) {
        prefetch_tiles(b->stretch + next * TILE_BYTES, count);
        uint64_t step = next / count;
        if (b->rows)
            prefetch_tiles(b->rows[step % LANES] + step / LANES * count * TILE_BYTES, count);
    } else if (b->packed_shift) {
        uint64_t row = next >> b->packed_shift;
        prefetch_tiles(b->rows[row] + (next - (row << b->packed_shift)) * TILE_BYTES, count);
    } else
        UNROLLED for (int i = 0; i < count; i++) prefetch_tiles(b->rows[next + i] + b->offset, 1);
}

#endif
