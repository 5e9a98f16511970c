#include "request.h"

#include "base/integers.h"
#include "device/device.h"

#include <string.h>

enum { SURVEY_DEPTH = 8 };

static const Option declared[] = {
#define OPTION(...) OPTION_ROW(NetOptions, __VA_ARGS__)
#include "options.def"
#undef OPTION
};

static bool read_tests(NetRequest *request, const char *names, Error *error) {
    for (const char *at = request->given.test;; at++) {
        int length = (int)strcspn(at, ",");
        int index = word_index(names, at, length);
        bool all = word_index("all", at, length) == 0;
        if (index < 0 && !all)
            return fail(error, FTB_BAD_OPTION,
                        "--test takes %s|all, or a list with commas, not '%.*s'", names, length,
                        at);
        for (int test = 0; test < TESTS; test++)
            request->tests[test] |=
                index == test || (all && (test != BUS || request->given.device));
        request->names_load |= index == LOAD;
        at += length;
        if (!*at)
            return true;
    }
}

/* Its buffers are a flood's. */
static void choose_survey(NetRequest *request, Error *error) {
    if (strcmp(request->given.test, "all") != 0 || request->sizes.count > 1)
        fail(error, FTB_BAD_OPTION, "--links takes no --test, and one size in --sizes at most");
    memset(request->tests, 0, sizeof request->tests);
    request->tests[FLOOD] = true;
    if (!request->sizes.count)
        request->sizes = (Sizes){1, {MIB}};
    request->given.depth = given_or(request->given.depth, SURVEY_DEPTH);
}

Job net_request_read(NetRequest *request, int argc, char **argv) {
    *request = (NetRequest){.sizes.count = 0};
    const NetOptions *given = &request->given;
    CommandLine line = {
        .own = {.options = declared, .count = COUNT_OF(declared), .values = &request->given},
        .shared = job_option_table(&request->job)};
    const char *test_names = option_find(line.own, "test", strlen("test"))->values;
    Error error = {0};
    if (command_line_parse(&line, argc, argv, &error) && read_tests(request, test_names, &error) &&
        given->sizes)
        sizes_parse(given->sizes, &request->sizes, &error);
    if (given->links)
        choose_survey(request, &error);
    if ((request->given.all_pairs || request->given.both_ways) && !request->tests[FLOOD])
        fail(&error, FTB_BAD_OPTION, "--all-pairs and --both-ways go with --test flood");
    if (request->tests[BUS] != (given->device != NO_DEVICE) ||
        (given->device_index && !given->device))
        fail(&error, FTB_BAD_OPTION,
             "--test bus and --device opencl or cuda go together, and --device-index with them");
    check_device_indices(given->device_index, "--device-index", &error);
    bool only_asks =
        request->job.help || request->job.version || request->given.segment_for != UNSET;
    Job job = job_start(&argc, &argv, !only_asks, NO_THREADS, &error);
    job_answer_questions(
        &job, &request->job,
        "Latency, bandwidth, overlap and all-to-all tests. Start them with your launcher, as in\n"
        "  mpirun -np 2 net-mpi --test flood --sizes 4K,512K",
        &line);
    return job;
}
