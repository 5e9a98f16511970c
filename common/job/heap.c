#include "job/heap.h"

#include "base/integers.h"
#include "base/text.h"
#include "transport.h"

#include <string.h>

int64_t heap_mebibytes(int64_t segment_bytes) {
    enum { RESERVE = 32, STEP = 50 };
    return round_up(ceil_div(segment_bytes, MIB) + RESERVE, STEP);
}

bool fail_for_small_heap(int64_t segment_bytes, const char *launcher, Error *error) {
    char setting[128];
    transport_launcher_setting(segment_bytes, setting, sizeof setting);
    return fail(error, STATUS_RUNTIME,
                "this run needs %s of shared heap per rank, and has less; start %s with %s",
                size_text(segment_bytes).text, launcher, setting);
}

bool conduit_is_emulated(const char *conduit) {
    return strcmp(conduit, "udp") == 0 || strcmp(conduit, "mpi") == 0;
}
