/* The GASNet transport, with each put handed to GASNet only when its event is waited for. */
#include "../../gasnet/segment.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    char source_event, delivery_event; /* their addresses are the events */
    gex_TM_t team;
    gex_Rank_t peer;
    void *target, *source, *copy;
    size_t bytes; /* 0 while this is free */
} LatePut;

static LatePut late_puts[4096];

static gex_Event_t hold_put(gex_TM_t team, gex_Rank_t peer, void *target, void *source,
                            size_t bytes, gex_Event_t *source_event, gex_Flags_t flags) {
    (void)flags;
    LatePut *put = late_puts;
    while (put->bytes)
        put++;
    *put = (LatePut){0, 0, team, peer, target, source, NULL, bytes};
    *source_event = (gex_Event_t)&put->source_event;
    return (gex_Event_t)&put->delivery_event;
}

static void wait_for_event(gex_Event_t event) {
    uintptr_t offset = (uintptr_t)event - (uintptr_t)late_puts;
    if (offset >= sizeof late_puts) {
        gex_Event_Wait(event);
        return;
    }
    LatePut *put = &late_puts[offset / sizeof *put];
    if (!put->copy)
        put->copy = memcpy(malloc(put->bytes), put->source, put->bytes);
    if (event != (gex_Event_t)&put->delivery_event)
        return;
    gex_RMA_PutBlocking(put->team, put->peer, put->target, put->copy, put->bytes, 0);
    free(put->copy);
    put->bytes = 0;
}

#undef gex_RMA_PutNB
#undef gex_Event_Wait
#define gex_RMA_PutNB hold_put
#define gex_Event_Wait wait_for_event
#include "../../gasnet/transport.c" // NOLINT(bugprone-suspicious-include)
