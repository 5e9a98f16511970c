/* GASNet maps a node's shared segments wherever Linux puts them, and an unaligned mapping can have
 * no huge pages, which two-sided MPI's arrays get. So our programs are linked with --wrap=mmap, and
 * suggest an aligned address. */
#include "base/memory.h"

#include <stddef.h>
#include <sys/mman.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker fixes these names
void *__real_mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset);
void *__wrap_mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset);

/* NULL if there is no room. */
static void *free_aligned_address(size_t bytes) {
    void *room = __real_mmap(NULL, bytes + HUGE_PAGE, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    munmap(room, bytes + HUGE_PAGE);
    return align_up(room, HUGE_PAGE);
}

void *__wrap_mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset) {
    if (!address && (flags & MAP_SHARED) && bytes > HUGE_PAGE)
        address = free_aligned_address(bytes);
    return __real_mmap(address, bytes, protection, flags, file, offset);
}
// NOLINTEND(bugprone-reserved-identifier)
