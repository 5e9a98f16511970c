#include "runtime/allocate.h"

#include "base/words.h"
#include "runtime/status.h"

void *allocate(int64_t count, int64_t size) {
    void *memory = try_allocate(count, size);
    if (memory)
        return memory;
    Error error = {0};
    fail(&error, FTB_NO_MEMORY, "no memory for a buffer of %s; use more nodes or raise ulimit -v",
         size_text(count * size).text);
    exit_alone(&error);
}
