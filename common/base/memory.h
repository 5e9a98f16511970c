/* Allocation that can fail, and the page policy that every transport's memory gets. */
#ifndef FTBENCH_MEMORY_H
#define FTBENCH_MEMORY_H

#include "base/error.h"

#include <stdint.h>

/* Of a segment, which is the memory that peers write into, and of the arrays in it. */
enum { SEGMENT_ALIGNMENT = 4096 };
enum { HUGE_PAGE = 2 << 20 };

/* Zeroed and cache-line aligned, or NULL. For free(). */
void *try_allocate(int64_t count, int64_t size);

/* What that takes, since large blocks are whole huge pages. */
int64_t allocated_bytes(int64_t count, int64_t size);

/* Allocations that are checked together and freed together. Start from zeros. */
enum { MOST_ALLOCATIONS = 64 };
typedef struct {
    void *blocks[MOST_ALLOCATIONS];
    int count;
    bool failed;
} Allocations;

void *allocate_in(Allocations *allocations, int64_t count, int64_t size);
void allocations_free(Allocations *allocations);

bool fail_for_tables(Error *error);

/* A private, untouched segment, or NULL with `error` set. */
char *allocate_segment(int64_t bytes, Error *error);
void free_segment(char *segment, int64_t bytes);

/* Touches every page, on huge pages where the system has them, and leaves every number a NaN. */
void prepare_pages(char *memory, int64_t bytes);

void fill_with_nan(char *memory, int64_t bytes);

/* The first address from `memory` on that is a multiple of `alignment`. */
char *align_up(void *memory, int64_t alignment);

#endif
