/* What this process has open, and what its TCP connections have received. */
#ifndef FTBENCH_SOCKETS_H
#define FTBENCH_SOCKETS_H

#include <stdbool.h>
#include <stdint.h>

/* `target` is a path, or "socket:[...]". */
void for_each_descriptor(void (*visit)(void *state, int descriptor, const char *target),
                         void *state);

typedef struct {
    char text[64];
} Address;

struct sockaddr;
Address address_text(const struct sockaddr *address);

typedef struct {
    bool across_nodes; /* which connections count: those between nodes, or those within one */
    int64_t bytes, busiest_bytes;
    Address busiest; /* our end of that connection */
} TcpTraffic;

TcpTraffic tcp_received(bool across_nodes);

static inline int64_t tcp_bytes_received(void) {
    return tcp_received(true).bytes + tcp_received(false).bytes;
}

#endif
