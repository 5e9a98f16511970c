#include "runtime/fabric.h"

#include "base/host.h"
#include "base/sockets.h"

#include <ifaddrs.h>
#include <stdio.h>
#include <string.h>

/* Less than this is a launcher's own talk. */
enum { LEAST_TCP_BYTES = 1024 };

static void add_device(void *state, int descriptor, const char *path) {
    Fabric *found = state;
    (void)descriptor;
    if (!starts_with(path, "/dev/"))
        return;
    char card[32];
    char card_file[128];
    snprintf(card, sizeof card, "%.31s", basename(path));
    snprintf(card_file, sizeof card_file, "/sys/class/infiniband_verbs/%s/ibdev", card);
    read_line_after(card_file, "", card, sizeof card);
    if (found->rdma != RDMA_YES && fabric_of_device(path, card).rdma != RDMA_UNKNOWN)
        *found = fabric_of_device(path, card);
}

static void name_interface(Fabric *fabric, Address address) {
    struct ifaddrs *list = NULL;
    if (!address.text[0] || getifaddrs(&list) != 0)
        return;
    for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next)
        if (entry->ifa_addr && strcmp(address_text(entry->ifa_addr).text, address.text) == 0)
            snprintf(fabric->device, sizeof fabric->device, "%s", entry->ifa_name);
    freeifaddrs(list);
}

FabricWatch fabric_watch(bool across_nodes) {
    return (FabricWatch){across_nodes, tcp_received(across_nodes).bytes};
}

Fabric fabric_seen(const Job *job, FabricWatch watch, double payload) {
    const Fabric shared_memory = {.provider = "shared memory", .rdma = RDMA_NO};
    if (strcmp(job->info.network, "udp") == 0)
        return !watch.across_nodes && job_all(job, job->mapped_ranks >= job->node_ranks)
                   ? shared_memory
                   : (Fabric){.provider = "udp", .rdma = RDMA_NO, .sockets = true};
    TcpTraffic found = tcp_received(watch.across_nodes);
    double tcp_bytes = (double)(found.bytes - watch.tcp_bytes);
    job_sum(job, &tcp_bytes, 1);
    /* A card that is open proves nothing while the data goes through sockets. */
    if (tcp_bytes >= LEAST_TCP_BYTES && tcp_bytes >= payload / 4) {
        Fabric fabric = {.provider = "tcp", .rdma = RDMA_NO, .sockets = true};
        name_interface(&fabric, found.busiest);
        return fabric;
    }
    Fabric card = {.provider = "unknown"};
    for_each_descriptor(add_device, &card);
    return watch.across_nodes ? card : shared_memory;
}

Text fabric_text(const Job *job, const Fabric *fabric) {
    static const char *const verdicts[] = {"RDMA unknown", "not RDMA", "RDMA"};
    Text text = {0};
    if (job->info.layer[0] && strcmp(job->info.layer, fabric->provider) != 0)
        text_add(&text, "%s over ", job->info.layer);
    text_add(&text, "%s", fabric->provider);
    if (fabric->device[0])
        text_add(&text, " (%s)", fabric->device);
    text_add(&text, ", %s", verdicts[fabric->rdma]);
    return text;
}

bool is_emulated(const Job *job, const Fabric *fabric) {
    bool by_messages = strcmp(job->info.layer, "pt2pt") == 0; /* Open MPI's RMA over its sends */
    return job->info.emulated || by_messages || (fabric && fabric->sockets && !job->info.two_sided);
}
