/* Names the fabric from what the ranks saw. */
#include "runtime/fabric.h"

#include <math.h>
#include <stdio.h>

/* Less than these is a launcher's own talk, or a library's signs of life. */
enum { LEAST_TCP_BYTES = 1024, LEAST_LOOPED_BYTES = 65536 };

static const Fabric shared_memory = {.provider = "shared memory", .rdma = RDMA_NO};
static const Fabric unknown = {.provider = "unknown"};

static Fabric named(Fabric fabric, const char *provider, const char *device) {
    snprintf(fabric.provider, sizeof fabric.provider, "%s", provider);
    snprintf(fabric.device, sizeof fabric.device, "%s", device);
    return fabric;
}

/* Two-sided libraries send small messages, and read large ones, so they need not write at all. */
static Fabric over_card(const Sighting *seen, Traffic traffic, bool any_writes) {
    const Card *card = &seen->card;
    Fabric fabric = {.software = card->kind == CARD_SOFTWARE,
                     .by_messages = card->kind == CARD_ONLOADS};
    bool no_writes = card->writes >= 0 && !any_writes && !traffic.two_sided;
    fabric.by_messages |= card->kind == CARD_MAY_OFFLOAD && no_writes;
    if (fabric.software || fabric.by_messages)
        fabric.rdma = RDMA_NO;
    else if (any_writes || (card->kind == CARD_OFFLOADS && !no_writes && !seen->hides_writes))
        fabric.rdma = RDMA_YES;
    return named(fabric, card->provider, card->name);
}

/* False if the rank sent nothing, as most do while one pair is measured. */
static bool used_by(Fabric *fabric, const Sighting *seen, int ranks, Traffic traffic,
                    bool any_writes) {
    const Card *card = &seen->card;
    double least = fmax(LEAST_TCP_BYTES, traffic.payload / ranks / 4);
    bool has_looped =
        traffic.payload > 0 &&
        (seen->is_cut_off || (double)card->bytes >= fmax(LEAST_LOOPED_BYTES, traffic.payload / 2));
    /* A card that is open proves nothing while the data goes through sockets. */
    if ((double)seen->tcp_bytes >= least)
        *fabric = named((Fabric){.rdma = RDMA_NO, .by_messages = true}, "tcp", seen->interface);
    else if (!traffic.across_nodes && !(card->name[0] && has_looped))
        *fabric = shared_memory;
    else if (!card->name[0])
        *fabric = unknown;
    else if (!traffic.across_nodes || card->bytes < 0 || (double)card->bytes >= least)
        *fabric = over_card(seen, traffic, any_writes);
    else
        return false;
    return true;
}

/* Shared memory is what remains if nothing else was seen. */
static int strength(const Fabric *fabric) {
    if (strcmp(fabric->provider, "tcp") == 0)
        return 0;
    if (strcmp(fabric->provider, shared_memory.provider) == 0)
        return 4;
    return fabric->rdma == RDMA_NO ? 1 : fabric->rdma == RDMA_UNKNOWN ? 2 : 3;
}

Fabric fabric_of(const Sighting *sightings, int ranks, Traffic traffic) {
    bool any_writes = false;
    for (int rank = 0; rank < ranks; rank++)
        any_writes |= sightings[rank].card.writes > 0;
    Fabric weakest = unknown;
    int best_card = -1;
    bool any = false;
    for (int rank = 0; rank < ranks; rank++) {
        Fabric fabric;
        if (!used_by(&fabric, &sightings[rank], ranks, traffic, any_writes))
            continue;
        fabric.rank = rank;
        if (fabric.device[0] && strength(&fabric) > best_card)
            best_card = strength(&fabric);
        if (!any || strength(&fabric) < strength(&weakest))
            weakest = fabric;
        any = true;
    }
    weakest.mixed = traffic.across_nodes && best_card > strength(&weakest);
    return weakest;
}

Text fabric_text(const Job *job, const Fabric *fabric) {
    static const char *const verdicts[] = {"RDMA unknown", "not RDMA", "RDMA"};
    Text text = {0};
    if (job->info.layer[0] && strcmp(job->info.layer, fabric->provider) != 0)
        text_add(&text, "%s over ", job->info.layer);
    text_add(&text, "%s", fabric->provider);
    if (fabric->device[0])
        text_add(&text, " (%s)", fabric->device);
    text_add(&text, "%s, %s", fabric->mixed ? " on some nodes" : "",
             fabric->software ? "RDMA in software" : verdicts[fabric->rdma]);
    return text;
}

bool is_emulated(const Job *job, const Fabric *fabric) {
    bool over_sends = strcmp(job->info.layer, "pt2pt") == 0; /* Open MPI's RMA */
    return job->info.emulated || over_sends ||
           (fabric && fabric->by_messages && !job->info.two_sided);
}
