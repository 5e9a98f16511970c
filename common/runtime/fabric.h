/* What really carried a run's data. Libraries choose at run time and seldom tell, so this goes by
 * the ranks' own sockets and open devices. */
#ifndef FTBENCH_FABRIC_H
#define FTBENCH_FABRIC_H

#include "runtime/job.h"
#include "runtime/text.h"

typedef enum { RDMA_UNKNOWN, RDMA_NO, RDMA_YES } Rdma;

typedef struct {
    char provider[16]; /* shared memory, tcp, udp, verbs, cxi, opa, gni or unknown */
    char device[32];   /* rank 0's interface or card, or "" */
    Rdma rdma;
    bool sockets;
} Fabric;

typedef struct {
    bool across_nodes; /* which traffic counts: that between nodes, or that within one */
    int64_t tcp_bytes; /* so far */
} FabricWatch;

FabricWatch fabric_watch(bool across_nodes);

/* Collective. All ranks together have sent at least `payload` bytes since the watch began. */
Fabric fabric_seen(const Job *job, FabricWatch watch, double payload);

/* The fabric of an open device, by its path and the name of the card behind it. */
Fabric fabric_of_device(const char *path, const char *card);

/* "ofi over tcp (eth0), not RDMA". The caller frees the text. */
Text fabric_text(const Job *job, const Fabric *fabric);

/* Whether one-sided calls are known to travel as messages. `fabric` is NULL before a run. */
bool is_emulated(const Job *job, const Fabric *fabric);

#endif
