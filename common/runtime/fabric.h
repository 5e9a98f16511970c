/* What really carried a run's data. Libraries choose at run time and seldom tell, so this goes by
 * every rank's sockets, and by the counters of the cards that it has open. */
#ifndef FTBENCH_FABRIC_H
#define FTBENCH_FABRIC_H

#include "machine/cards.h"
#include "runtime/job.h"
#include "runtime/text.h"

typedef enum { RDMA_UNKNOWN, RDMA_NO, RDMA_YES } Rdma;

typedef struct {
    char provider[16]; /* shared memory, tcp, udp, a card's, or unknown */
    char device[32];   /* the interface or card, or "" */
    Rdma rdma;
    bool software;    /* the card is only the kernel's imitation of one */
    bool by_messages; /* puts need the target's CPU */
    bool mixed;       /* other ranks had a better fabric than this one, which is `rank`'s */
    int rank;
} Fabric;

typedef struct {
    bool across_nodes; /* which traffic counts: that between nodes, or that within one */
    int64_t tcp_bytes; /* so far */
    Cards cards;
} FabricWatch;

/* What one rank saw while it watched. */
typedef struct {
    int64_t tcp_bytes;
    char interface[32];
    Card card;         /* its busiest, with the growth of the counters; no name if it has none */
    bool is_cut_off;   /* it is known to share no memory with some rank of its node */
    bool hides_writes; /* its provider may send puts as messages over any card */
} Sighting;

typedef struct {
    bool across_nodes, two_sided;
    double payload; /* all ranks together have sent at least this many bytes */
} Traffic;

FabricWatch fabric_watch(bool across_nodes);

/* Collective. */
Fabric fabric_seen(const Job *job, const FabricWatch *watch, double payload);

/* The weakest fabric that any rank used, since that one sets the pace. */
Fabric fabric_of(const Sighting *sightings, int ranks, Traffic traffic);

/* "ofi over tcp (eth0), not RDMA". The caller frees the text. */
Text fabric_text(const Job *job, const Fabric *fabric);

/* Whether one-sided calls are known to travel as messages. `fabric` is NULL before a run. */
bool is_emulated(const Job *job, const Fabric *fabric);

#endif
