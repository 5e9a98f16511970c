#include "runtime/fabric.h"

#include "machine/sockets.h"

#include <ifaddrs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void name_interface(Sighting *seen, Address address) {
    struct ifaddrs *list = NULL;
    if (!address.text[0] || getifaddrs(&list) != 0)
        return;
    for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next)
        if (entry->ifa_addr && strcmp(address_text(entry->ifa_addr).text, address.text) == 0)
            snprintf(seen->interface, sizeof seen->interface, "%s", entry->ifa_name);
    freeifaddrs(list);
}

static int64_t growth(int64_t before, int64_t now) {
    return before < 0 || now < before ? -1 : now - before;
}

/* One that counts nothing may have carried it all, so it comes before one that was idle. Omni-Path
 * shows as two cards with the same counters, of which the one that is not verbs does the work. */
static double business(const Card *card) {
    return (card->bytes < 0 ? 0.5 : (double)card->bytes) *
           (strcmp(card->provider, "opa") == 0 ? 2 : 1);
}

static Card busiest_card(const Cards *earlier) {
    if (earlier->count) /* the kernel answers from a copy of the counters for 10 ms */
        nanosleep(&(struct timespec){.tv_nsec = 12000000}, NULL);
    Cards now = cards_open();
    Card busiest = {.bytes = -1, .writes = -1};
    for (Card *card = now.cards; card < now.cards + now.count; card++) {
        Card before = {.bytes = -1, .writes = -1};
        for (int i = 0; i < earlier->count; i++)
            if (strcmp(earlier->cards[i].name, card->name) == 0)
                before = earlier->cards[i];
        card->bytes = growth(before.bytes, card->bytes);
        card->writes = growth(before.writes, card->writes);
        if (card == now.cards || business(card) > business(&busiest))
            busiest = *card;
    }
    return busiest;
}

static bool provider_is_psm3(void) {
    const char *provider = getenv("FI_PROVIDER");
    provider = provider ? provider : getenv("I_MPI_OFI_PROVIDER");
    return provider && starts_with(provider, "psm3");
}

FabricWatch fabric_watch(bool across_nodes) {
    return (FabricWatch){across_nodes, tcp_received(across_nodes).bytes, cards_open()};
}

Fabric fabric_seen(const Job *job, const FabricWatch *watch, double payload) {
    /* GASNet maps all the ranks that it reaches through shared memory. */
    bool is_cut_off =
        strcmp(job->info.network, "default") != 0 && job->mapped_ranks < job->node_ranks;
    if (strcmp(job->info.network, "udp") == 0 &&
        (watch->across_nodes || !job_all(job, !is_cut_off)))
        return (Fabric){.provider = "udp", .rdma = RDMA_NO, .by_messages = true};
    TcpTraffic tcp = tcp_received(watch->across_nodes);
    Sighting mine = {.tcp_bytes = tcp.bytes - watch->tcp_bytes,
                     .card = busiest_card(&watch->cards),
                     .is_cut_off = is_cut_off && strcmp(job->info.network, "mpi") != 0,
                     .hides_writes = provider_is_psm3()};
    name_interface(&mine, tcp.busiest);
    Sighting *all = job_gather(job, &mine, sizeof mine);
    Fabric fabric =
        fabric_of(all, job->size, (Traffic){watch->across_nodes, job->info.two_sided, payload});
    free(all);
    if (fabric.mixed && job->rank == 0)
        fprintf(stderr,
                "ftbench: warning: the data of rank %d went over %s, and other ranks had a better "
                "fabric; check the card and the libraries of its node\n",
                fabric.rank, fabric.provider);
    return fabric;
}
