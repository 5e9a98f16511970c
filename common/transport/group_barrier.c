#include "transport/group_barrier.h"

void group_barrier(Transport *transport, Group group, Signals signals) {
    int channel = group.stride == 1 ? 0 : BARRIER_STEPS;
    for (int distance = 1; distance < group.size; distance *= 2, channel++) {
        int member = (group.me + distance) % group.size;
        signals.send(transport, group_rank(group, member), channel);
        signals.await(transport, channel);
    }
}
