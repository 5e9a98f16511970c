#include "segment.h"

#include "base/integers.h"
#include "transport/agreement.h"

const HeapSetting segment_setting = {
    .launcher = "the launcher", .before = "GASNET_MAX_SEGSIZE=", .after = "MB"};

/* The parts in use, by address. */
typedef struct Part Part;
struct Part {
    char *start, *end;
    Part *next;
};

static struct {
    char *start, *end;
    Part *parts;
} pool;

static bool fail_for_segment(const SegmentRequest *request, int64_t taken, Error *error) {
    return fail_for_small_heap(request, &segment_setting,
                               heap_setting_bytes(gasnet_getenv("GASNET_MAX_SEGSIZE")), taken,
                               error);
}

static gex_Segment_t bound_segment(const Endpoint *endpoint) {
    return gex_EP_QuerySegment(gex_TM_QueryEP(endpoint->team));
}

char *segment_attach(Endpoint *endpoint, const SegmentRequest *request, int64_t bytes,
                     Error *error) {
    bytes = round_up(bytes, GASNET_PAGESIZE);
    if (bound_segment(endpoint) != GEX_SEGMENT_INVALID)
        fail(
            error, FTB_NO_MEMORY,
            "the program has a segment, and GASNet gives no second one; hand over %lld bytes of it "
            "with ftb_options_set_memory",
            (long long)request->bytes);
    else if ((gex_Rank_t)endpoint->transport.size != gex_System_QueryJobSize())
        fail(error, FTB_NO_MEMORY,
             "only the whole job can attach a segment; attach one, and hand over %lld bytes of it "
             "with ftb_options_set_memory",
             (long long)request->bytes);
    else if (bytes < request->bytes || (uintptr_t)bytes > gasnet_getMaxLocalSegmentSize())
        fail_for_segment(request, 0, error);
    check_registration(&endpoint->transport, request, error);
    if (!agree(&endpoint->transport, error))
        return NULL;
    gex_Segment_t segment;
    if (gex_Segment_Attach(&segment, endpoint->team, (uintptr_t)bytes) != GASNET_OK)
        fail_for_segment(request, 0, error);
    return agree(&endpoint->transport, error) ? gex_Segment_QueryAddr(segment) : NULL;
}

bool segment_holds(const Endpoint *endpoint, const char *memory, int64_t bytes) {
    gex_Segment_t segment = bound_segment(endpoint);
    if (segment == GEX_SEGMENT_INVALID)
        return false;
    uintptr_t offset = (uintptr_t)memory - (uintptr_t)gex_Segment_QueryAddr(segment);
    return offset <= gex_Segment_QuerySize(segment) &&
           (uintptr_t)bytes <= gex_Segment_QuerySize(segment) - offset;
}

static char *first_fit(const SegmentRequest *request, Error *error) {
    int64_t bytes = round_up(request->bytes, SEGMENT_ALIGNMENT);
    char *start = pool.start;
    Part **link = &pool.parts;
    for (; *link && (*link)->start - start < bytes; link = &(*link)->next)
        start = (*link)->end;
    Part *part = pool.end - start >= bytes ? try_allocate(1, sizeof *part) : NULL;
    if (!part) {
        fail_for_segment(request, start - pool.start, error);
        return NULL;
    }
    *part = (Part){.start = start, .end = start + bytes, .next = *link};
    *link = part;
    return start;
}

char *pool_take(Endpoint *endpoint, const SegmentRequest *request, Error *error) {
    if (!pool.start) {
        int64_t bytes = (int64_t)gasnet_getMaxLocalSegmentSize();
        pool.start = segment_attach(endpoint, request, bytes, error);
        if (!pool.start)
            return NULL;
        pool.end = pool.start + bytes;
    }
    return first_fit(request, error);
}

void pool_give_back(const char *part) {
    Part **link = &pool.parts;
    while (*link && (*link)->start != part)
        link = &(*link)->next;
    Part *found = *link;
    if (found)
        *link = found->next;
    free(found);
}
