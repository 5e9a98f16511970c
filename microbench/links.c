/* The first rank of each node meets that of every other, in rounds of disjoint pairs. */
#include "links.h"

#include "buffers.h"
#include "machine/clock.h"
#include "node_rates.h"
#include "runtime/allocate.h"
#include "runtime/record.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROUND_TRIPS = 20, LATENCY_BYTES = 8, SAMPLES = 4 };

typedef struct {
    char host[256];
    NodeRates rates;
    /* To each node: all latencies in microseconds, and then all bandwidths in MB/s. */
    double figures[];
} Node;

/* Seconds per repeat. A bad link is never fast, so the best sample counts. */
static double time_pairs(Bench *bench, const Loop *loop, const Operation *operation,
                         int64_t repeats, bool *right) {
    pair_fill(bench, loop);
    double best = INFINITY;
    for (int sample = 0; sample < SAMPLES; sample++) {
        job_barrier(bench->job);
        double start = clock_seconds();
        if (loop->initiates || loop->is_target)
            operation->run(loop, repeats);
        best = fmin(best, (clock_seconds() - start) / (double)repeats);
    }
    *right &= pair_check(bench, loop, operation);
    return best;
}

static bool measure_pairs(Bench *bench, const int *leaders, Node *mine) {
    const Job *job = bench->job;
    int node = job->node_of[job->rank];
    int64_t bytes = bench->request->sizes.bytes[0];
    bool right = true;
    for (int turn = 0; turn < 2 * tournament_rounds(job->nodes); turn++) {
        int partner =
            leaders[node] == job->rank ? tournament_partner(job->nodes, turn / 2, node) : -1;
        bench->pairing = partner < 0 ? (Pairing){.pair = -1, .peer = -1}
                                     : (Pairing){.peer = leaders[partner],
                                                 .initiates = (node < partner) == turn % 2};
        Loop small = pair_loop(bench, LATENCY_BYTES, 1, (Flow){0});
        Loop large = pair_loop(bench, bytes, depth_for(bench, bytes), (Flow){0});
        double round_trip = time_pairs(bench, &small, bench->loops.latency, ROUND_TRIPS, &right);
        double flood = time_pairs(bench, &large, bench->loops.flood, 1, &right);
        if (small.initiates) {
            mine->figures[partner] = 1e6 * round_trip;
            mine->figures[job->nodes + partner] = 1e-6 * (double)bytes * large.depth / flood;
        }
    }
    return right;
}

static void add_node(Text *json, const Bench *bench, const Node *node) {
    const Job *job = bench->job;
    json_open(json, NULL, '{');
    json_string(json, "host", node->host);
    json_integer(json, "message_bytes", bench->request->sizes.bytes[0]);
    json_bool(json, "oversubscribed", job->oversubscribed);
    json_number(json, "memory_mb_s", node->rates.memory);
    json_number(json, "fft_mflop_s", node->rates.fft);
    json_numbers(json, "latency_us", node->figures, job->nodes);
    json_numbers(json, "bandwidth_mb_s", node->figures + job->nodes, job->nodes);
    json_close(json, '}');
    text_add(json, "\n");
}

bool survey_links(Bench *bench) {
    const Job *job = bench->job;
    int *leaders = allocate(job->nodes, sizeof *leaders);
    for (int rank = job->size - 1; rank >= 0; rank--)
        leaders[job->node_of[rank]] = rank;
    int64_t bytes = (int64_t)(sizeof(Node) + 2 * (size_t)job->nodes * sizeof(double));
    Node *mine = allocate(1, bytes);
    Node *other = allocate(1, bytes);
    gethostname(mine->host, sizeof mine->host - 1);
    mine->rates = measure_node_rates(job);
    mine->figures[job->node_of[job->rank]] = mine->figures[job->nodes + job->node_of[job->rank]] =
        NAN;
    bool right = measure_pairs(bench, leaders, mine);
    Text json = {0};
    for (int node = 0; right && node < job->nodes; node++) {
        Node *shown = leaders[node] == job->rank ? mine : other;
        job_broadcast(job, leaders[node], shown, bytes);
        if (job->rank == 0)
            add_node(&json, bench, shown);
    }
    records_write(job, &(JobOptions){.json = "-"}, &json);
    free(other);
    free(mine);
    free(leaders);
    return right;
}
