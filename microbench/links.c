/* Every node meets every other twice: with few other pairs sending, and with all of them. */
#include "links.h"

#include "buffers.h"
#include "load.h"
#include "machine/clock.h"
#include "node_rates.h"
#include "runtime/allocate.h"
#include "runtime/record.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { ROUND_TRIPS = 20, LATENCY_BYTES = 8, SAMPLES = 4, MOST_LONE_PAIRS = 8 };
/* A round's pairs go in this many shifts, so that they do not fill an uplink between them. */
enum { SHIFTS = 8 };

/* Seconds for each other node. */
enum { ROUND_TRIP, ONE_WAY, ALONE, LOADED, ROWS };

typedef struct {
    Bench *bench;
    int node, streams;
    int64_t bytes;
    double *rows[ROWS];    /* this rank's; 0 where it took no part */
    double quickest[ROWS]; /* of the turns so far, or 0 */
    bool right;
} Survey;

typedef struct {
    char host[256];
    NodeRates rates;
} Node;

/* Ranks that sit out sleep for most of the turn, since virtual nodes may share CPUs, and a barrier
 * spins. */
static void time_pairs(Survey *survey, const Loop *loop, int row, int partner) {
    Bench *bench = survey->bench;
    const Operation *operation = row == ROUND_TRIP ? bench->loops.latency : bench->loops.flood;
    int64_t repeats = row == ROUND_TRIP ? ROUND_TRIPS : 1;
    pair_fill(bench, loop);
    double seconds[SAMPLES];
    bool takes_part = loop->initiates || loop->is_target;
    for (int sample = 0; sample < SAMPLES; sample++) {
        if (row == LOADED)
            job_barrier(bench->job);
        double start = clock_seconds();
        if (takes_part)
            operation->run(loop, repeats);
        seconds[sample] = (clock_seconds() - start) / (double)repeats;
    }
    /* A bad link is never fast. But one that shares an uplink can be, at the others' cost. */
    double best = quantile(seconds, SAMPLES, row == LOADED ? 0.5 : 0);
    double pause = takes_part ? 0 : survey->quickest[row];
    nanosleep(&(struct timespec){(time_t)pause, (long)(1e9 * fmod(pause, 1))}, NULL);
    double turn =
        job_spread(bench->job, loop->initiates ? best * (double)repeats * SAMPLES : 0).max;
    if (survey->quickest[row] == 0 || turn < survey->quickest[row])
        survey->quickest[row] = turn;
    survey->right &= pair_check(bench, loop, operation);
    if (loop->initiates)
        survey->rows[row][partner] = best;
}

/* Between the nodes' first ranks. */
static void measure_each_direction(Survey *survey, int partner) {
    Bench *bench = survey->bench;
    const Job *job = bench->job;
    Pairing pairing = pair_nodes(job->node_of, job->size, job->rank, partner, 1);
    int depth = depth_for(bench, survey->bytes);
    for (int direction = 0; direction < 2; direction++) {
        Loop small = pair_loop_of(bench, pairing, LATENCY_BYTES, 1, (Flow){0});
        Loop large = pair_loop_of(bench, pairing, survey->bytes, depth, (Flow){0});
        time_pairs(survey, &small, ROUND_TRIP, partner);
        time_pairs(survey, &large, ONE_WAY, partner);
        pairing.initiates = !pairing.initiates;
    }
}

static void measure_both_ways(Survey *survey, int row, int partner) {
    Loop loop = load_loop(survey->bench, partner, survey->streams, survey->bytes);
    time_pairs(survey, &loop, row, partner);
}

static void measure_pairs(Survey *survey) {
    int nodes = survey->bench->job->nodes;
    int node = survey->node;
    int pairs = nodes / 2;
    measure_each_direction(survey, node < 2 ? 1 - node : -1); /* to learn how long a turn is */
    for (int round = 0; round < tournament_rounds(nodes); round++) {
        int partner = tournament_partner(nodes, round, node);
        int own_shift = tournament_pair(nodes, round, node) % SHIFTS;
        for (int shift = 0; shift < min64(pairs, SHIFTS); shift++)
            measure_each_direction(survey, shift == own_shift ? partner : -1);
        measure_both_ways(survey, LOADED, partner);
    }
    int lone_pairs = (int)min64(pairs, MOST_LONE_PAIRS);
    survey->quickest[ALONE] = survey->quickest[ONE_WAY];
    for (int i = 0; i < lone_pairs; i++)
        measure_both_ways(survey, ALONE, node / 2 == i * pairs / lone_pairs ? node ^ 1 : -1);
}

/* Collective. A row of `node`, with the slowest of its ranks for each entry, and NaN for none. */
static void gather_row(const Survey *survey, int node, int row, double *seconds) {
    const Job *job = survey->bench->job;
    int streams = row == ALONE || row == LOADED ? survey->streams : 1;
    int64_t bytes = job->nodes * (int64_t)sizeof(double);
    bool is_mine = survey->node == node && job->node_rank < streams;
    double *all = job_merge(job, streams * bytes, survey->rows[row],
                            is_mine ? job->node_rank * bytes : 0, is_mine ? bytes : 0);
    for (int other = 0; other < job->nodes; other++) {
        seconds[other] = NAN;
        for (int64_t stream = 0; stream < streams && all[other] > 0; stream++)
            seconds[other] = fmax(seconds[other], all[stream * job->nodes + other]);
    }
    free(all);
}

/* Collective. Only rank 0 adds to `json`. */
static void add_node(Text *json, const Survey *survey, int node, Node shown) {
    static const char *const names[ROWS] = {"latency_us", "bandwidth_mb_s", "lone_pair_mb_s",
                                            "loaded_mb_s"};
    const Job *job = survey->bench->job;
    int64_t depth = depth_for(survey->bench, survey->bytes);
    int64_t shared_depth = ceil_div(depth, survey->streams) * survey->streams;
    int leader = 0;
    while (job->node_of[leader] != node)
        leader++;
    job_broadcast(job, leader, &shown, sizeof shown);
    if (job->rank == 0) {
        json_open(json, NULL, '{');
        json_string(json, "host", shown.host);
        json_integer(json, "message_bytes", survey->bytes);
        json_number(json, "memory_mb_s", shown.rates.memory);
        json_number(json, "fft_mflop_s", shown.rates.fft);
        json_number(json, "lost_share", shown.rates.lost_share);
    }
    double *figures = allocate(job->nodes, sizeof *figures);
    for (int row = 0; row < ROWS; row++) {
        gather_row(survey, node, row, figures);
        double sent = (double)(survey->bytes * (row == ONE_WAY ? depth : shared_depth));
        for (int i = 0; i < job->nodes; i++)
            figures[i] = row == ROUND_TRIP ? 1e6 * figures[i] : 1e-6 * sent / figures[i];
        if (job->rank == 0)
            json_numbers(json, names[row], figures, job->nodes);
    }
    free(figures);
    if (job->rank == 0) {
        json_close(json, '}');
        text_add(json, "\n");
    }
}

bool survey_links(Bench *bench) {
    const Job *job = bench->job;
    Survey survey = {.bench = bench,
                     .node = job->node_of[job->rank],
                     .streams = streams_of_a_node(job),
                     .bytes = bench->request->sizes.bytes[0],
                     .right = true};
    for (int row = 0; row < ROWS; row++)
        survey.rows[row] = allocate(job->nodes, sizeof(double));
    Node mine = {.rates = measure_node_rates(job)};
    gethostname(mine.host, sizeof mine.host - 1);
    measure_pairs(&survey);
    Text json = {0};
    for (int node = 0; survey.right && node < job->nodes; node++)
        add_node(&json, &survey, node, mine);
    records_write(job, &(JobOptions){.json = "-"}, &json);
    for (int row = 0; row < ROWS; row++)
        free(survey.rows[row]);
    return survey.right;
}
