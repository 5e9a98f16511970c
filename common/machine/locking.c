#include "machine/locking.h"

#include "base/integers.h"
#include "base/words.h"
#include "machine/host.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <sys/resource.h>

#define LIBRARY_BYTES (48 * MIB) /* UCX locks 38 MiB for its receives alone */

/* The capability counts only outside a user namespace, where all 2^32 - 1 users are mapped. */
static bool is_exempt(void) {
    char text[64];
    if (!read_line_after("/proc/self/status", "CapEff", text, sizeof text) ||
        !(strtoull(text, NULL, 16) >> CAP_IPC_LOCK & 1))
        return false;
    return !read_line_after("/proc/self/uid_map", "", text, sizeof text) ||
           strstr(text, "4294967295");
}

bool check_lock_limit(int64_t bytes, Error *error) {
    struct rlimit limit;
    int64_t needed = LIBRARY_BYTES + bytes;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur >= (rlim_t)needed || is_exempt())
        return true;
    return fail(error, FTB_NO_MEMORY,
                "the network card needs at least %s of locked memory for each rank, and ulimit -l "
                "allows %s; have it set to unlimited on every node, or keep the library off the "
                "card, as UCX_TLS=sm,tcp,self does",
                size_text(needed).text, size_text((int64_t)limit.rlim_cur).text);
}
