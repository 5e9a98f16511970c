#include "base/memory.h"

#include "base/integers.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * MIB)

char *align_up(void *memory, int64_t alignment) {
    int64_t excess = (int64_t)((uintptr_t)memory % (uintptr_t)alignment);
    return (char *)memory + (excess ? alignment - excess : 0);
}

static void ask_for_huge_pages(char *memory, int64_t bytes) {
    char *start = align_up(memory, HUGE_PAGE);
    int64_t length = (bytes - (start - memory)) / HUGE_PAGE * HUGE_PAGE;
    if (length > 0)
        (void)madvise(start, (size_t)length, MADV_HUGEPAGE); /* small pages are only slower */
}

void *allocate(int64_t count, int64_t size) {
    int64_t alignment = count * size >= HUGE_PAGE / 2 ? HUGE_PAGE : 128;
    int64_t bytes = round_up(max64(count * size, 1), alignment);
    void *memory = aligned_alloc((size_t)alignment, (size_t)bytes);
    if (!memory) {
        Error error = {0};
        fail(&error, STATUS_RUNTIME,
             "no memory for a buffer of %s; use more nodes or raise ulimit -v",
             size_text(bytes).text);
        error_print(&error);
        exit(STATUS_RUNTIME);
    }
    ask_for_huge_pages(memory, bytes);
    return memset(memory, 0, (size_t)bytes);
}

char *allocate_segment(int64_t bytes, Error *error) {
    void *memory = mmap(NULL, (size_t)(bytes + HUGE_PAGE), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED)
        return align_up(memory, HUGE_PAGE);
    fail(error, STATUS_RUNTIME,
         "cannot allocate %s per rank: %s; use more nodes or raise ulimit -v",
         size_text(bytes).text, strerror(errno));
    return NULL;
}

void fill_with_nan(char *memory, int64_t bytes) {
    memset(memory, 0xFF, (size_t)bytes);
}

void prepare_pages(char *memory, int64_t bytes) {
    ask_for_huge_pages(memory, bytes);
    fill_with_nan(memory, bytes);
}
