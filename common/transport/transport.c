#include "transport/transport.h"

#include "base/memory.h"
#include "machine/cards.h"
#include "machine/locking.h"
#include "machine/memory_limits.h"
#include "transport/agreement.h"

#include <stdlib.h>
#include <string.h>

Transport *transport_keep(Transport *transport, size_t bytes, Error *error) {
    Transport *kept = malloc(bytes);
    if (!kept)
        fail_for_tables(error);
    if (agree(transport, error) && kept)
        return memcpy(kept, transport, bytes);
    free(kept);
    transport->table->close(transport);
    return NULL;
}

void transport_release(Transport *transport) {
    if (!transport || transport->is_lent)
        return;
    transport->table->close(transport);
    free(transport);
}

bool check_registration(const Transport *transport, const SegmentRequest *request, Error *error) {
    return transport->table->two_sided || request->node_ranks == transport->size ||
           !verbs_device_is_open() || check_lock_limit(request->bytes, error);
}

char *transport_attach(Transport *transport, const SegmentRequest *request, Error *error) {
    check_registration(transport, request, error);
    if (!agree(transport, error))
        return NULL;
    char *segment = transport->table->attach(transport, request, error);
    if (segment)
        check_segment_backing(segment, request->bytes, request->node_ranks, error);
    return agree(transport, error) ? segment : NULL;
}

int transport_mapped_ranks(Transport *transport) {
    int mapped = 1;
    for (int peer = 0; transport->table->peer_address && peer < transport->size; peer++)
        mapped += peer != transport->rank && transport->table->peer_address(transport, peer);
    return mapped;
}
