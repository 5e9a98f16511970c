#ifndef FTBENCH_UPC_SEGMENT_H
#define FTBENCH_UPC_SEGMENT_H

#include "transport.h"

#include <upc.h>
#include <upc_nb.h>

/* Bytes that all lie on one thread. */
typedef shared[] char *Remote;

struct Transport {
    Remote *segments;      /* by thread */
    upc_handle_t *handles; /* by slot */
    int slots;
};

#endif
