#include "buffers.h"
#include "links.h"
#include "output.h"
#include "runtime/allocate.h"
#include "runtime/outputs.h"
#include "runtime/record.h"
#include "sampling.h"

#include <stdlib.h>

const TestKind test_kinds[TESTS] = {
    {"latency", true, measure_latency}, {"flood", true, measure_flood},
    {"overlap", true, measure_overlap}, {"alltoall", false, measure_alltoall},
    {"load", false, measure_load},      {"memory", false, measure_memory},
    {"bus", false, measure_bus},
};

static void choose_pairs(Bench *bench, Error *error) {
    const Job *job = bench->job;
    const NetRequest *request = bench->request;
    bench->across_nodes =
        request->given.pair == UNSET ? job->nodes > 1 : request->given.pair == INTER_NODE;
    bench->pairing = pair_ranks(job->node_of, job->size, job->rank, bench->across_nodes);
    for (int test = 0; test < MEMORY; test++) {
        if (request->tests[test] && job->size < 2)
            fail(error, FTB_BAD_OPTION,
                 "the %s test needs at least 2 ranks; start more, or choose --test memory",
                 test_kinds[test].name);
        if (request->tests[test] && test == LOAD && job->nodes < 2)
            fail(error, FTB_BAD_OPTION,
                 "the load test needs two nodes or more, and all ranks are on one");
        if (request->tests[test] && test_kinds[test].needs_pair && bench->pairing.pairs == 0)
            fail(
                error, FTB_BAD_OPTION,
                "--pair %s, but the %d ranks are on %d node(s); change the placement or the option",
                bench->across_nodes ? "inter needs two nodes" : "intra needs two ranks on one node",
                job->size, job->nodes);
    }
    int left_over = job->size - 2 * bench->pairing.pairs;
    bool paired = request->tests[LATENCY] || request->tests[FLOOD] || request->tests[OVERLAP];
    if (job->rank == 0 && paired && left_over && error->status == FTB_OK)
        fprintf(
            stderr,
            "ftbench: note: %d rank(s) left over with no partner will sit out the tests of pairs\n",
            left_over);
}

static double least_payload(const Result *results, int count) {
    double bytes = 0;
    for (const Result *result = results; result < results + count; result++)
        bytes += (double)result->bytes * result->depth * (double)result->repeats * result->samples;
    return bytes;
}

static void print_fabric(const Bench *bench) {
    Text text = fabric_text(bench->job, &bench->fabric);
    printf("fabric: %s\n", text.text);
    free(text.text);
}

static void print_disturbance(const Bench *bench) {
    Text text = disturbance_text(&bench->disturbance);
    printf("disturbed: %s\n", text.text);
    free(text.text);
}

/* Stops at the first size with a wrong payload. */
static bool run_test(Bench *bench, Test test) {
    const Job *job = bench->job;
    bool prints = prints_report(job, &bench->request->job);
    Sizes sizes = sizes_for(bench, test);
    Result *results = allocate((int64_t)sizes.count * MOST_RESULTS_PER_SIZE, sizeof *results);
    int count = 0;
    bool verified = true;
    if (prints)
        print_heading(bench, test);
    FabricWatch watch =
        fabric_watch(test_kinds[test].needs_pair ? bench->across_nodes : job->nodes > 1);
    Usage usage = {0};
    usage_resume(&usage);
    for (int i = 0; verified && i < sizes.count; i++)
        for (int end = count + test_kinds[test].measure(bench, sizes.bytes[i], results + count);
             count < end; count++) {
            verified &= results[count].verified;
            if (prints)
                print_result(test, &results[count]);
        }
    usage_pause(&usage);
    bench->disturbance = disturbance_of(job, &usage, 1, bench->rates);
    if (prints && bench->disturbance.cause)
        print_disturbance(bench);
    /* The results of the load test are views of the same transfers. */
    double payload = least_payload(results, count) / (test == LOAD ? 3 : 1);
    job_broadcast(job, 0, &payload, sizeof payload);
    bench->fabric = fabric_seen(job, &watch, payload);
    if (prints && !is_local(test))
        print_fabric(bench);
    if (prints && verified)
        print_landmarks(test, results, count);
    if (job->rank == 0 && !verified)
        fprintf(stderr,
                "ftbench: error: the %s test delivered a wrong payload at %lld bytes; suspect the "
                "network or its library\n",
                test_kinds[test].name, (long long)results[count - 1].bytes);
    Text json = {0};
    if (job->rank == 0)
        record_results(&json, bench, test, results, count);
    records_write(job, &bench->request->job, &json);
    free(results);
    return verified;
}

static int survey(Bench *bench) {
    if (survey_links(bench))
        return STATUS_OK;
    if (bench->job->rank == 0)
        fprintf(stderr, "ftbench: error: a link delivered a wrong payload; suspect the network or "
                        "its library\n");
    return STATUS_UNVERIFIED;
}

static void print_segment(const Job *job, const NetRequest *request) {
    Job planned = {.size = (int)request->given.segment_for, .nodes = 1};
    if (job->rank == 0)
        printf("%lld\n", (long long)segment_bytes(&(Bench){&planned, request}));
}

int program_main(int argc, char **argv) {
    NetRequest request;
    Job job = net_request_read(&request, argc, argv);
    if (request.given.segment_for != UNSET) {
        print_segment(&job, &request);
        job_exit(&job, STATUS_OK);
    }
    job_place(&job, request.job.bind, 1);
    request.tests[LOAD] &= request.names_load || job.nodes > 1;
    Bench bench = {&job, &request, .timer_seconds = timer_cost(&job)};
    Error error = {0};
    if (!request.given.links)
        choose_pairs(&bench, &error);
    else if (job.nodes < 2)
        fail(&error, FTB_BAD_OPTION,
             "--links needs ranks on two nodes or more, and all are on one");
    if (job.rank == 0 && request.job.json)
        check_appendable(request.job.json, &error);
    job_require(&job, &error);
    if (request.tests[BUS]) {
        Sizes sizes = sizes_for(&bench, BUS);
        open_bus(&bench, sizes.bytes[sizes.count - 1]);
    }
    buffers_allocate(&bench);
    job_note_segment(&job, job.transport->layer, transport_mapped_ranks(job.transport));
    bench.loops = library_loops(depth_for(&bench, 1), job.size);
    if (request.given.links)
        job_exit(&job, survey(&bench));
    bench.rates = probe_rates(&job);
    for (int test = 0; test < TESTS; test++)
        if (request.tests[test] && !run_test(&bench, (Test)test))
            job_exit(&job, STATUS_UNVERIFIED);
    job_exit(&job, STATUS_OK);
}
