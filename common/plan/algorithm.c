#include "plan/algorithm.h"

#include "plan/reshape.h"

/* Over sockets a poll is a system call, and sends an acknowledgement: too dear for every few rows.
 * With partitioned messages, Open MPI makes one for each part.
 */
const AlgorithmTraits algorithms[ALGORITHMS] = {
    [EXCHANGE] = {.name = "exchange",
                  .overlaps = false,
                  .in_blocks = true,
                  .message_rows = WHOLE_SHARE,
                  .poll = 0},
    [SLABS] = {.name = "slabs", .overlaps = true, .message_rows = WHOLE_SHARE, .poll = 4},
    [PENCILS] = {.name = "pencils", .overlaps = true, .message_rows = 1, .poll = 128},
    [CHUNKS] = {.name = "chunks",
                .overlaps = true,
                .in_blocks = true,
                .message_rows = WHOLE_SHARE,
                .poll = 4},
    [PARTITIONED] = {.name = "partitioned",
                     .overlaps = true,
                     .in_blocks = true,
                     .in_parts = true,
                     .message_rows = WHOLE_SHARE,
                     .poll = 128},
};
