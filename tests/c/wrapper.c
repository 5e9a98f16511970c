/* Linked in place of a transport's own plan_on_all_ranks, so that the programs have no test hooks.
 */
#include "wrapper.h"

#include "api/create.h"
#include "runtime/allocate.h"
#include "runtime/runtime.h"

#include <stdlib.h>
#include <string.h>

static char *attach(Transport *transport, const SegmentRequest *request, Error *error) {
    Wrapper *wrapper = (Wrapper *)transport;
    wrapper->segment = wrapper->real->table->attach(wrapper->real, request, error);
    memcpy(transport->layer, wrapper->real->layer, sizeof transport->layer);
    return wrapper->segment;
}

static void close_wrapper(Transport *transport) {
    transport_release(real_of(transport));
    free(((Wrapper *)transport)->state);
}

static void reduce(Transport *transport, void *values, int count, Reduction reduction) {
    real_of(transport)->table->reduce(real_of(transport), values, count, reduction);
}

static char *peer_address(Transport *transport, int peer) {
    Transport *real = real_of(transport);
    return real->table->peer_address ? real->table->peer_address(real, peer) : NULL;
}

static void order(Transport *transport) {
    if (real_of(transport)->table->order)
        real_of(transport)->table->order(real_of(transport));
}

void real_begin_round(Transport *wrapper, Arrivals arrivals, int slots) {
    if (real_of(wrapper)->table->begin_round)
        real_of(wrapper)->table->begin_round(real_of(wrapper), arrivals, slots);
}

static bool allows_thread(Transport *transport, Error *error) {
    return real_of(transport)->table->allows_thread(real_of(transport), error);
}

static Transport *wrapped(Transport *real, const char *fault) {
    Wrapper *wrapper = allocate(1, sizeof *wrapper);
    wrapper->transport =
        (Transport){.table = &wrapper->table, .rank = real->rank, .size = real->size};
    wrapper->table = (TransportTable){.attach = attach,
                                      .close = close_wrapper,
                                      .reduce = reduce,
                                      .peer_address = peer_address,
                                      .order = order,
                                      .allows_thread = allows_thread,
                                      .largest_collective = real->table->largest_collective,
                                      .two_sided = real->table->two_sided,
                                      .has_heap = real->table->has_heap};
    wrapper->real = real;
    if (strcmp(fault, "delay") == 0)
        add_delays(wrapper);
    else
        add_faults(wrapper, fault);
    return &wrapper->transport;
}

ftb_status plan_on_all_ranks(const Transport *job, ftb_plan **plan, const int64_t sizes[3],
                             ftb_options *options) {
    (void)job;
    Error error = {0};
    Transport *real = runtime.open(&error);
    const char *fault = getenv("FAULT");
    return ftb_plan_over(real && fault ? wrapped(real, fault) : real, &error, plan, sizes, options);
}
