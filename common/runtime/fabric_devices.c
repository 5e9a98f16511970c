/* The network cards that move data by themselves, by the device files that their libraries open. */
#include "base/integers.h"
#include "runtime/fabric.h"

#include <stdio.h>

Fabric fabric_of_device(const char *path, const char *card) {
    static const struct {
        const char *path, *provider;
    } kinds[] = {{"/dev/infiniband/uverbs", "verbs"},
                 {"/dev/cxi", "cxi"},
                 {"/dev/hfi1", "opa"},
                 {"/dev/kgni", "gni"}};
    Fabric fabric = {.provider = "unknown"};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (starts_with(path, kinds[i].path)) {
            bool in_software = starts_with(card, "rxe") || starts_with(card, "siw");
            snprintf(fabric.provider, sizeof fabric.provider, "%s", kinds[i].provider);
            snprintf(fabric.device, sizeof fabric.device, "%.31s", card);
            fabric.rdma = in_software ? RDMA_NO : RDMA_YES;
        }
    return fabric;
}
