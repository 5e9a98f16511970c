#include "segment.h"

#include "base/integers.h"
#include "base/memory.h"
#include "transport/agreement.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const HeapSetting shared_heap = {.launcher = "upcrun", .before = "-shared-heap ", .after = "MB"};

static bool fail_for_heap(const SegmentRequest *request, int64_t taken, Error *error) {
    return fail_for_small_heap(request, &shared_heap,
                               heap_setting_bytes(getenv("UPC_SHARED_HEAP_SIZE")), taken, error);
}

#ifdef __BERKELEY_UPC_RUNTIME__
/* Berkeley UPC aborts when its heap runs out, where the standard returns a null pointer. It has no
 * public way to ask how much is left either, but thread 0 knows. */
extern uintptr_t upcri_perthread_heapsize;
extern int upcri_firsttouch;
extern void upcri_getheapstats(const char *prefix, char *buf, size_t bufsz);
extern void _upcri_broadcast(uint32_t thread, void *data, size_t bytes);

/* The heap's high-water mark, which freeing does not lower. */
static int64_t bytes_ever_used(void) {
    char text[1024];
    upcri_getheapstats("", text, sizeof text);
    int64_t bytes = 0;
    for (const char *at = strstr(text, "in use:"); at; at = strstr(at + 1, "in use:"))
        bytes += (strtoll(at + strlen("in use:"), NULL, 10) + 1) * MIB; /* they are rounded down */
    return bytes;
}

/* Finds freed room by taking it piece by piece, until the heap has to grow. Returns how much of the
 * heap is out of reach for one block of `wanted` bytes. */
static int64_t bytes_out_of_reach(int64_t wanted) {
    const int64_t piece = MIB, heap = (int64_t)upcri_perthread_heapsize;
    int64_t used = bytes_ever_used();
    if (used + wanted <= heap || used + 2 * piece > heap)
        return used;
    Remote *pieces = try_allocate(used / piece + 4, sizeof *pieces);
    int64_t count = 0;
    int64_t run = 0; /* of neighbouring pieces */
    for (; pieces && run < wanted && count < used / piece + 4 && bytes_ever_used() == used;
         count++) {
        pieces[count] = (Remote)upc_global_alloc(THREADS, (size_t)piece);
        bool adjoins = count > 0 && llabs(pieces[count] - pieces[count - 1]) < piece + piece / 8;
        run = adjoins ? run + piece : piece;
    }
    int64_t beyond_reach = run >= wanted ? 0 : bytes_ever_used() - run;
    while (count > 0)
        upc_free(pieces[--count]);
    free(pieces);
    return beyond_reach;
}

static bool has_room(const SegmentRequest *request, Error *error) {
    /* The allocator's own tables grow with the heap, and the runtime's share is part of any advice.
     */
    const int64_t runtimes_share = 16 * MIB;
    int64_t wanted = request->bytes + min64(MIB + request->bytes / 100, runtimes_share);
    int64_t taken = MYTHREAD == 0 ? bytes_out_of_reach(wanted) : 0;
    _upcri_broadcast(0, &taken, sizeof taken);
    return wanted + taken <= (int64_t)upcri_perthread_heapsize ||
           fail_for_heap(request, max64(0, taken - runtimes_share), error);
}

/* The runtime would take a fault on every new page, which takes seconds and leaves them all small.
 * Each thread touches its own block later, as on the other transports. */
static shared void *allocate_untouched(int64_t bytes) {
    int touches = upcri_firsttouch;
    upcri_firsttouch = 0;
    shared void *blocks = upc_all_alloc(THREADS, (size_t)bytes);
    upcri_firsttouch = touches;
    return blocks;
}

void segments_adopt(Threads *threads, const SegmentRequest *request, Error *error) {
    Remote mine = (Remote)bupc_inverse_cast(request->memory);
    Remote last = (Remote)bupc_inverse_cast(request->memory + request->bytes - 1);
    if (mine == NULL || last == NULL || upc_threadof(mine) != MYTHREAD ||
        upc_threadof(last) != MYTHREAD)
        fail(error, FTB_BAD_ARGUMENT,
             "on thread %d, the memory handed over is not shared memory of that thread", MYTHREAD);
    threads->segments[MYTHREAD] = mine;
    merge_words(&threads->transport, threads->segments,
                THREADS * (sizeof(Remote) / sizeof(uint64_t)));
}
#else
static bool has_room(const SegmentRequest *request, Error *error) {
    (void)request, (void)error;
    return true;
}

static shared void *allocate_untouched(int64_t bytes) {
    return upc_all_alloc(THREADS, (size_t)bytes);
}

void segments_adopt(Threads *threads, const SegmentRequest *request, Error *error) {
    (void)threads, (void)request;
    fail(error, FTB_UNSUPPORTED,
         "only Berkeley UPC can make a local pointer shared again; hand over no memory");
}
#endif

shared void *blocks_allocate(int64_t bytes, int node_ranks, Error *error) {
    SegmentRequest request = {.bytes = bytes, .node_ranks = node_ranks};
    if (!has_room(&request, error))
        return NULL;
    shared void *blocks = allocate_untouched(bytes);
    if (blocks == NULL)
        fail_for_heap(&request, 0, error);
    return blocks;
}

/* Under a cyclic pointer, element t is the start of thread t's block. */
void segments_allocate(Threads *threads, const SegmentRequest *request, Error *error) {
    threads->blocks =
        blocks_allocate(request->bytes + SEGMENT_ALIGNMENT, request->node_ranks, error);
    if (threads->blocks == NULL)
        return;
    char *mine = (char *)&threads->blocks[MYTHREAD];
    ptrdiff_t shift = align_up(mine, SEGMENT_ALIGNMENT) - mine;
    for (int thread = 0; thread < THREADS; thread++)
        threads->segments[thread] = (Remote)&threads->blocks[thread] + shift;
}

void segments_free(Threads *threads) {
    if (threads->blocks != NULL)
        upc_all_free(threads->blocks);
}
