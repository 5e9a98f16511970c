/* What an open device says about the fabric. */
#include "check.h"
#include "runtime/fabric.h"

#include <string.h>

int main(void) {
    Fabric card = fabric_of_device("/dev/infiniband/uverbs0", "mlx5_0");
    CHECK(card.rdma == RDMA_YES && strcmp(card.provider, "verbs") == 0);
    CHECK(strcmp(card.device, "mlx5_0") == 0);
    CHECK(fabric_of_device("/dev/cxi0", "cxi0").rdma == RDMA_YES);
    CHECK(fabric_of_device("/dev/infiniband/uverbs1", "rxe0").rdma == RDMA_NO);
    CHECK(fabric_of_device("/dev/infiniband/rdma_cm", "rdma_cm").rdma == RDMA_UNKNOWN);
    CHECK(fabric_of_device("/dev/null", "null").rdma == RDMA_UNKNOWN);
    return 0;
}
