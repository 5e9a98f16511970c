#include "base/memory.h"

#include "base/integers.h"
#include "base/words.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

char *align_up(void *memory, int64_t alignment) {
    int64_t excess = (int64_t)((uintptr_t)memory % (uintptr_t)alignment);
    return (char *)memory + (excess ? alignment - excess : 0);
}

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* from Linux 6.1 on; older ones refuse it */
#endif
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* from Linux 5.14 on */
#endif

static void advise_huge_pages(char *memory, int64_t bytes, int advice) {
    char *start = align_up(memory, HUGE_PAGE);
    int64_t length = (bytes - (start - memory)) / HUGE_PAGE * HUGE_PAGE;
    if (length > 0)
        (void)madvise(start, (size_t)length, advice); /* small pages are only slower */
}

static int64_t alignment_of(int64_t bytes) {
    return bytes >= HUGE_PAGE / 2 ? HUGE_PAGE : 128;
}

int64_t allocated_bytes(int64_t count, int64_t size) {
    return round_up(max64(count * size, 1), alignment_of(count * size));
}

void *try_allocate(int64_t count, int64_t size) {
    int64_t bytes = allocated_bytes(count, size);
    void *memory = aligned_alloc((size_t)alignment_of(count * size), (size_t)bytes);
    if (!memory)
        return NULL;
    advise_huge_pages(memory, bytes, MADV_HUGEPAGE);
    return memset(memory, 0, (size_t)bytes);
}

void *allocate_in(Allocations *allocations, int64_t count, int64_t size) {
    assert(allocations->count < MOST_ALLOCATIONS);
    void *block = try_allocate(count, size);
    allocations->blocks[allocations->count++] = block;
    allocations->failed |= !block;
    return block;
}

void allocations_free(Allocations *allocations) {
    for (int i = 0; i < allocations->count; i++)
        free(allocations->blocks[i]);
    *allocations = (Allocations){0};
}

bool fail_for_tables(Error *error) {
    return fail(error, FTB_NO_MEMORY,
                "no memory for tables and buffers; use more nodes or raise ulimit -v");
}

/* Maps a huge page too much, and gives back what lies before and after the aligned part. */
char *allocate_segment(int64_t bytes, Error *error) {
    int64_t length = round_up(bytes, sysconf(_SC_PAGESIZE));
    char *memory = mmap(NULL, (size_t)(length + HUGE_PAGE), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        fail(error, FTB_NO_MEMORY,
             "cannot allocate %s per rank: %s; use more nodes or raise ulimit -v",
             size_text(bytes).text, strerror(errno));
        return NULL;
    }
    char *segment = align_up(memory, HUGE_PAGE);
    free_segment(memory, segment - memory);
    free_segment(segment + length, HUGE_PAGE - (segment - memory));
    return segment;
}

void free_segment(char *segment, int64_t bytes) {
    if (segment && bytes > 0)
        munmap(segment, (size_t)bytes);
}

void fill_with_nan(char *memory, int64_t bytes) {
    memset(memory, 0xFF, (size_t)bytes);
}

void prepare_pages(char *memory, int64_t bytes) {
    advise_huge_pages(memory, bytes, MADV_HUGEPAGE);
    /* On most systems, shared memory gets them only by a collapse. That needs one small page in
     * each, and would copy all the others if they were there already. */
    for (char *page = align_up(memory, HUGE_PAGE); page < memory + bytes; page += HUGE_PAGE)
        fill_with_nan(page, 1);
    advise_huge_pages(memory, bytes, MADV_COLLAPSE);
    advise_huge_pages(memory, bytes, MADV_POPULATE_WRITE); /* quicker than a fault for each page */
    fill_with_nan(memory, bytes);
}
