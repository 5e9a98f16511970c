/* The UPC transport, with each put made only when its handle is waited for. */
#include "../../upc/signals.h"

enum { MOST_PUTS = 4096 };

static struct {
    Remote target;
    const void *source;
    size_t bytes; /* 0 while this is free */
} late_puts[MOST_PUTS];

static upc_handle_t hold_put(Remote target, const void *source, size_t bytes) {
    intptr_t i = 0;
    while (late_puts[i].bytes)
        i++;
    late_puts[i].target = target;
    late_puts[i].source = source;
    late_puts[i].bytes = bytes;
    return (upc_handle_t)(i + 1);
}

static void make_put(upc_handle_t handle) {
    intptr_t i = (intptr_t)handle - 1;
    if (handle == UPC_COMPLETE_HANDLE)
        return;
    upc_memput(late_puts[i].target, late_puts[i].source, late_puts[i].bytes);
    late_puts[i].bytes = 0;
}

#undef upc_memput_nb
#undef upc_sync
#define upc_memput_nb hold_put
#define upc_sync make_put
#include "../../upc/transport.upc"
