/* An all-to-all as one round of bulk writes, with destinations rotated by rank. */
#include "transport/transport.h"

typedef struct {
    const AllToAll *exchange;
    int shift;
} Incoming;

static bool next_block(void *state, Piece *piece) {
    Incoming *incoming = state;
    Group group = incoming->exchange->group;
    while (++incoming->shift <= group.size) {
        *piece =
            incoming->exchange->blocks[(group.me + group.size - incoming->shift) % group.size].in;
        if (piece->bytes)
            return true;
    }
    return false;
}

void all_to_all_by_writes(Transport *transport, const char *segment, const AllToAll *exchange) {
    Group group = exchange->group;
    Incoming incoming = {exchange, 0};
    const TransportTable *table = transport->table;
    if (table->begin_round)
        table->begin_round(transport, (Arrivals){.next = next_block, .state = &incoming},
                           exchange->slots);
    int slot = 0;
    for (int shift = 1; shift <= group.size; shift++) {
        const Block *block = &exchange->blocks[(group.me + shift) % group.size];
        if (!block->out.bytes)
            continue;
        table->wait_source(transport, slot);
        table->write(transport, slot, segment + block->out_source, block->out);
        slot = (slot + 1) % exchange->slots;
    }
    table->end_round(transport, group);
}
