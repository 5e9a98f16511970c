/* An all-reduce of vectors. The collectives library reduces to one scalar only, so the vectors are
 * combined up a tree and its broadcast brings the result back. */
#include "transport.h"

#include <string.h>
#include <upc.h>
#include <upc_collective.h>

enum { CHUNK = 2048, FAN_IN = 8 };

typedef struct {
    union {
        double number;
        uint64_t word;
    } values[CHUNK];
} Chunk;

static shared Chunk partial[THREADS], result[THREADS];

static void combine_with(int thread, int count, Reduction reduction) {
    Chunk *mine = (Chunk *)&partial[MYTHREAD];
    Chunk other;
    upc_memget(&other, &partial[thread], count * sizeof(uint64_t));
    for (int i = 0; i < count; i++)
        if (reduction == REDUCE_SUM_DOUBLES)
            mine->values[i].number += other.values[i].number;
        else
            mine->values[i].word |= other.values[i].word;
}

static void reduce_chunk(uint64_t *values, int count, Reduction reduction) {
    size_t bytes = count * sizeof *values;
    memcpy((Chunk *)&partial[MYTHREAD], values, bytes);
    for (int span = 1; span < THREADS; span *= FAN_IN) {
        upc_barrier;
        if (MYTHREAD % (span * FAN_IN) == 0)
            for (int child = 1; child < FAN_IN && MYTHREAD + child * span < THREADS; child++)
                combine_with(MYTHREAD + child * span, count, reduction);
    }
    upc_all_broadcast(result, partial, bytes, UPC_IN_MYSYNC | UPC_OUT_MYSYNC);
    memcpy(values, (Chunk *)&result[MYTHREAD], bytes);
}

void transport_reduce(Transport *transport, void *values, int count, Reduction reduction) {
    (void)transport;
    for (int done = 0; done < count; done += CHUNK)
        reduce_chunk((uint64_t *)values + done, count - done < CHUNK ? count - done : CHUNK,
                     reduction);
}
