#include "transport/heap.h"

#include "base/integers.h"
#include "base/words.h"
#include "machine/memory_limits.h"

#include <ctype.h>
#include <stdio.h>

static int64_t heap_mebibytes(int64_t segment_bytes) {
    enum { RESERVE = 32, STEP = 50 };
    return round_up(ceil_div(segment_bytes, MIB) + RESERVE, STEP);
}

SettingText heap_setting_for(const HeapSetting *setting, int64_t segment_bytes) {
    SettingText result = {""};
    if (setting)
        snprintf(result.text, sizeof result.text, "%s%lld%s", setting->before,
                 (long long)heap_mebibytes(segment_bytes), setting->after);
    return result;
}

int64_t heap_setting_bytes(const char *value) {
    static const char units[] = "KMGT";
    int64_t number = 0;
    if (!value || !read_digits(&value, &number))
        return 0;
    const char *unit = *value ? strchr(units, toupper((unsigned char)*value)) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    return min64(number, INT64_MAX >> shift) << shift;
}

bool fail_for_small_heap(const SegmentRequest *request, const HeapSetting *setting, int64_t asked,
                         int64_t taken, Error *error) {
    if (!check_address_space(request->bytes, request->node_ranks, error) ||
        !check_shared_memory(request->bytes, request->node_ranks, error))
        return false;
    if (asked >= heap_mebibytes(request->bytes + taken) * MIB)
        return fail(
            error, FTB_NO_MEMORY,
            "this run needs %s of shared heap per rank, and the library gave less, though "
            "it was set to %s; look for a cap such as GASNET_MAX_SEGSIZE, "
            "GASNET_PHYSMEM_MAX or ulimit -l, or for what else fills the heap, or use more nodes",
            size_text(request->bytes).text, size_text(asked).text);
    return fail(error, FTB_NO_MEMORY,
                "this run needs %s of shared heap per rank, and has less; start %s with %s",
                size_text(request->bytes).text, setting->launcher,
                heap_setting_for(setting, request->bytes + taken).text);
}

bool conduit_is_emulated(const char *conduit) {
    return strcmp(conduit, "udp") == 0 || strcmp(conduit, "mpi") == 0;
}
