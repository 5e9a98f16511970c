/* A card reaches only memory that is locked, and ulimit -l caps that. */
#ifndef FTBENCH_LOCKING_H
#define FTBENCH_LOCKING_H

#include "base/error.h"

#include <stdint.h>

/* Whether the limit leaves room for a verbs library's own buffers, and for `bytes` more. */
bool check_lock_limit(int64_t bytes, Error *error);

#endif
