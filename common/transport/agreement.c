#include "transport/agreement.h"

#include "base/integers.h"

#include <assert.h>

void merge_words(Transport *transport, void *words, int64_t count) {
    for (int64_t done = 0; done < count; done += MIB)
        transport->table->reduce(transport, (uint64_t *)words + done, (int)min64(MIB, count - done),
                                 REDUCE_OR_WORDS);
}

bool holds_on_all(Transport *transport, bool holds_here) {
    uint64_t exception = !holds_here;
    merge_words(transport, &exception, 1);
    return !exception;
}

void transport_barrier(Transport *transport) {
    holds_on_all(transport, true);
}

double largest_of_all(Transport *transport, double value) {
    transport->table->reduce(transport, &value, 1, REDUCE_MAX_DOUBLES);
    return value;
}

bool agree(Transport *transport, Error *error) {
    if (transport->failed)
        fail(error, FTB_RUNTIME_ERROR, "the communication library reported an error");
    int first = -(int)largest_of_all(transport,
                                     error->status == FTB_OK ? -transport->size : -transport->rank);
    if (first == transport->size)
        return true;
    union {
        uint64_t words[(sizeof(Error) + 7) / 8];
        Error error;
    } shared = {{0}};
    if (transport->rank == first)
        shared.error = *error;
    merge_words(transport, shared.words, COUNT_OF(shared.words));
    *error = shared.error;
    return false;
}

/* A bit that is set in both words after the reduction was 1 on one rank and 0 on another. */
int first_difference(Transport *transport, const int64_t *values, int count) {
    assert(count <= MOST_COMPARED);
    uint64_t words[MOST_COMPARED][2];
    for (int i = 0; i < count; i++) {
        words[i][0] = (uint64_t)values[i];
        words[i][1] = ~words[i][0];
    }
    merge_words(transport, words, 2 * count);
    for (int i = 0; i < count; i++)
        if (words[i][0] & words[i][1])
            return i;
    return -1;
}
