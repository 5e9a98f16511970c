#include "request.h"

#include "base/integers.h"

#include <string.h>

static bool read_tests(const char *text, bool tests[TESTS], Error *error) {
    for (const char *at = text;; at++) {
        int length = (int)strcspn(at, ",");
        int index = word_index(TEST_NAMES "|all", at, length);
        if (index < 0)
            return fail(error, STATUS_BAD_REQUEST,
                        "--test takes " TEST_NAMES "|all, or a list with commas, not '%.*s'",
                        length, at);
        for (int test = 0; test < TESTS; test++)
            tests[test] |= index == test || index == TESTS;
        at += length;
        if (!*at)
            return true;
    }
}

Job net_request_read(NetRequest *request, int argc, char **argv) {
    *request = (NetRequest){.depth = UNSET, .pair = UNSET, .milliseconds = 200};
    const char *tests = "all";
    const char *sizes = NULL;
    const Option options[] = {
        {"--test", TEST_NAMES, "or several, with commas (default all)", .text = &tests},
        {"--sizes", "LIST", "as in 8:4MiB (the default) or 4K,512K; K is 1024, KB is 1000",
         .text = &sizes},
        {"--depth", "N", "messages in flight (default 64, or what fills 32 MiB)",
         .number = &request->depth, 1, 65536},
        {"--pair", "inter|intra", "partners on different nodes (default, if any) or on one",
         .choice = &request->pair},
        {"--all-pairs", NULL, "flood between all pairs at once", .flag = &request->all_pairs},
        {"--both-ways", NULL, "flood in both directions at once", .flag = &request->both_ways},
        {"--buffers", "rotate|reuse",
         "a buffer for each message in flight (default), or one for all",
         .choice = &request->buffers},
        {"--milliseconds", "N", "time to spend on each result (default 200)",
         .number = &request->milliseconds, 1, 600000},
        {"--segment-for", "P", "only print the bytes of shared heap that each of P ranks needs",
         .number = &request->segment_for, 1, MOST_RANKS},
    };
    Option shared[JOB_OPTION_COUNT];
    const OptionTable tables[] = {{options, COUNT_OF(options)},
                                  job_option_table(&request->job, shared)};
    Error error = {0};
    if (options_parse(tables, COUNT_OF(tables), argc, argv, &error) &&
        read_tests(tests, request->tests, &error) && sizes)
        sizes_parse(sizes, &request->sizes, &error);
    if ((request->all_pairs || request->both_ways) && !request->tests[FLOOD])
        fail(&error, STATUS_BAD_REQUEST, "--all-pairs and --both-ways go with --test flood");
    bool only_asks = request->job.help || request->job.version || request->segment_for;
    Job job = job_start(&argc, &argv, !only_asks, false, &error);
    job_answer_questions(
        &job, &request->job,
        "Latency, bandwidth, overlap and all-to-all tests. Start them with your launcher, as in\n"
        "  mpirun -np 2 net-mpi --test flood --sizes 4K,512K",
        tables, COUNT_OF(tables));
    return job;
}
