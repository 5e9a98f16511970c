#include "plan/traffic.h"

#include "plan/schedule.h"

static bool add_loads(Traffic *traffic, const Reshape *r, int rank, Nodes nodes, Nodes sharers) {
    Schedule schedule;
    bool made = schedule_create(&schedule, r, rank, sharers);
    for (int i = 0; made && i < schedule.load_out_count; i++) {
        const Load *load = &schedule.loads_out[i];
        int target = group_rank(schedule.group, load->member);
        traffic->loads += load->bytes > 0;
        traffic->between_nodes += load->bytes && node_of(nodes, target) != node_of(nodes, rank);
        traffic->largest_load = max64(traffic->largest_load, load->bytes);
    }
    schedule_free(&schedule);
    return made;
}

static void add_messages(Traffic *traffic, const Plan *plan, int index, int rank, Nodes nodes,
                         Nodes sharers) {
    traffic->between_nodes += plan_sending(plan, FORWARD, index, rank, nodes).messages_out;
    if (!plan->settings.aggregate)
        return;
    Sending sent = plan_sending(plan, FORWARD, index, rank, sharers);
    traffic->loads += sent.messages_out;
    traffic->largest_load = max64(traffic->largest_load, sent.largest_out);
}

Traffic traffic_of(const Plan *plan, int rank, Nodes nodes, Nodes sharers) {
    Traffic traffic = {0};
    for (int i = 0; i + 1 < plan->step_count; i++) {
        const Reshape *r = &plan->steps[FORWARD][i].reshape;
        if (!r->layout.aggregated)
            add_messages(&traffic, plan, i, rank, nodes, sharers);
        else if (!add_loads(&traffic, r, rank, nodes, sharers))
            return (Traffic){-1, -1, -1};
    }
    return traffic;
}

/* Nodes differ only in how they straddle the rows of the process grid, and in the last one's size.
 * So the two end ranks of the first few and of the last stand for all. */
Traffic busiest_traffic(const Plan *plan, int node_size) {
    enum { FIRST_NODES = 8 };
    Nodes nodes = {.size = node_size};
    int ranks = tiling_ranks(&plan->steps[FORWARD][0].slicing.tiling);
    Traffic most = {0};
    for (int64_t i = 0; i <= FIRST_NODES; i++)
        for (int64_t end = 0; end < 2; end++) {
            int64_t first = i < FIRST_NODES ? i * node_size : node_of(nodes, ranks - 1);
            int rank = (int)min64(ranks - 1, first + end * (node_size - 1));
            Traffic one = traffic_of(plan, rank, nodes, nodes);
            most =
                (Traffic){max64(most.between_nodes, one.between_nodes),
                          max64(most.loads, one.loads), max64(most.largest_load, one.largest_load)};
        }
    return most;
}
