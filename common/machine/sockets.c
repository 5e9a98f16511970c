#include "machine/sockets.h"

#include "base/words.h"

#include <dirent.h>
#include <linux/tcp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <unistd.h>

void for_each_descriptor(void (*visit)(void *state, int descriptor, const char *target),
                         void *state) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    for (struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        char target[64] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) >= 0)
            visit(state, (int)strtol(entry->d_name, NULL, 10), target);
    }
    closedir(folder);
}

Address address_text(const struct sockaddr *address) {
    Address result = {""};
    (void)getnameinfo(address, sizeof(struct sockaddr_storage), result.text, sizeof result.text,
                      NULL, 0, NI_NUMERICHOST);
    return result;
}

static void add_socket(void *state, int descriptor, const char *target) {
    TcpTraffic *found = state;
    struct tcp_info info = {0};
    struct sockaddr_storage ends[2] = {{0}};
    socklen_t sizes[] = {sizeof ends[0], sizeof ends[1], sizeof info};
    if (!starts_with(target, "socket:") ||
        getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &sizes[2]) != 0 ||
        getsockname(descriptor, (struct sockaddr *)&ends[0], &sizes[0]) != 0 ||
        getpeername(descriptor, (struct sockaddr *)&ends[1], &sizes[1]) != 0)
        return;
    Address ours = address_text((struct sockaddr *)&ends[0]);
    Address theirs = address_text((struct sockaddr *)&ends[1]);
    if ((strcmp(ours.text, theirs.text) != 0) != found->across_nodes)
        return;
    int64_t bytes = (int64_t)info.tcpi_bytes_received;
    found->bytes += bytes;
    if (bytes > found->busiest_bytes) {
        found->busiest_bytes = bytes;
        found->busiest = ours;
    }
}

TcpTraffic tcp_received(bool across_nodes) {
    TcpTraffic traffic = {.across_nodes = across_nodes};
    for_each_descriptor(add_socket, &traffic);
    return traffic;
}
