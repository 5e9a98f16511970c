#include "job/fabric.h"

#include "job/host.h"

#include <dirent.h>
#include <ifaddrs.h>
#include <linux/tcp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Less than this is a launcher's own talk. */
enum { LEAST_TCP_BYTES = 1024 };

typedef struct {
    char text[INET6_ADDRSTRLEN];
} Address;

static Address address_text(const struct sockaddr *address) {
    Address result = {""};
    (void)getnameinfo(address, sizeof(struct sockaddr_storage), result.text, sizeof result.text,
                      NULL, 0, NI_NUMERICHOST);
    return result;
}

/* What this process has open. */
typedef struct {
    int64_t tcp_bytes, busiest_bytes;
    Address busiest; /* our end of that connection */
    Fabric device;
} Descriptors;

static void add_socket(Descriptors *found, int descriptor, bool across_nodes) {
    struct tcp_info info = {0};
    struct sockaddr_storage ends[2] = {{0}};
    socklen_t sizes[] = {sizeof ends[0], sizeof ends[1], sizeof info};
    if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &sizes[2]) != 0 ||
        getsockname(descriptor, (struct sockaddr *)&ends[0], &sizes[0]) != 0 ||
        getpeername(descriptor, (struct sockaddr *)&ends[1], &sizes[1]) != 0)
        return;
    Address ours = address_text((struct sockaddr *)&ends[0]);
    Address theirs = address_text((struct sockaddr *)&ends[1]);
    if ((strcmp(ours.text, theirs.text) != 0) != across_nodes)
        return;
    int64_t bytes = (int64_t)info.tcpi_bytes_received;
    found->tcp_bytes += bytes;
    if (bytes > found->busiest_bytes) {
        found->busiest_bytes = bytes;
        found->busiest = ours;
    }
}

static void add_device(Descriptors *found, const char *path) {
    char card[32];
    char card_file[128];
    snprintf(card, sizeof card, "%.31s", basename(path));
    snprintf(card_file, sizeof card_file, "/sys/class/infiniband_verbs/%s/ibdev", card);
    read_line_after(card_file, "", card, sizeof card);
    if (found->device.rdma != RDMA_YES && fabric_of_device(path, card).rdma != RDMA_UNKNOWN)
        found->device = fabric_of_device(path, card);
}

static Descriptors survey(bool across_nodes) {
    Descriptors found = {.device = {.provider = "unknown"}};
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return found;
    for (struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        char target[64] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) < 0)
            continue;
        if (starts_with(target, "socket:"))
            add_socket(&found, (int)strtol(entry->d_name, NULL, 10), across_nodes);
        else if (starts_with(target, "/dev/"))
            add_device(&found, target);
    }
    closedir(folder);
    return found;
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
    return (FabricWatch){across_nodes, survey(across_nodes).tcp_bytes};
}

static bool maps_its_node(const Job *job) {
    bool all = true;
    for (int rank = 0; rank < job->size; rank++)
        all &= job->node_of[rank] != job->node_of[job->rank] ||
               transport_peer_address(job->transport, rank);
    return job_all(job, all);
}

Fabric fabric_seen(const Job *job, FabricWatch watch, double payload) {
    const Fabric shared_memory = {.provider = "shared memory", .rdma = RDMA_NO};
    if (strcmp(transport_describe(job->transport).network, "udp") == 0)
        return !watch.across_nodes && maps_its_node(job)
                   ? shared_memory
                   : (Fabric){.provider = "udp", .rdma = RDMA_NO, .sockets = true};
    Descriptors found = survey(watch.across_nodes);
    double tcp_bytes = (double)(found.tcp_bytes - watch.tcp_bytes);
    job_sum(job, &tcp_bytes, 1);
    /* A card that is open proves nothing while the data goes through sockets. */
    if (tcp_bytes >= LEAST_TCP_BYTES && tcp_bytes >= payload / 4) {
        Fabric fabric = {.provider = "tcp", .rdma = RDMA_NO, .sockets = true};
        name_interface(&fabric, found.busiest);
        return fabric;
    }
    return watch.across_nodes ? found.device : shared_memory;
}

Text fabric_text(const Job *job, const Fabric *fabric) {
    static const char *const verdicts[] = {"RDMA unknown", "not RDMA", "RDMA"};
    TransportInfo info = transport_describe(job->transport);
    Text text = {0};
    if (info.layer[0] && strcmp(info.layer, fabric->provider) != 0)
        text_add(&text, "%s over ", info.layer);
    text_add(&text, "%s", fabric->provider);
    if (fabric->device[0])
        text_add(&text, " (%s)", fabric->device);
    text_add(&text, ", %s", verdicts[fabric->rdma]);
    return text;
}

bool is_emulated(const Job *job, const Fabric *fabric) {
    TransportInfo info = transport_describe(job->transport);
    return info.emulated || (fabric && fabric->sockets && !info.two_sided);
}
