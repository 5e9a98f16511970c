/* Whatever one rank does wrong, all get the same status and text, and can go on. */
#include "checks.h"

#include <string.h>

static const int64_t small[3] = {8, 6, 5};

static void expect(ftb_status got, const char *text, ftb_status wanted, const char *cause) {
    if (got != wanted || !strstr(text, cause))
        fprintf(stderr, "wanted %d and '%s', got %d and '%s'\n", wanted, cause, got, text);
    CHECK(got == wanted && strstr(text, cause) && strlen(ftb_status_text(got)) > 0);
}

static void refused(const Job *job, const int64_t *sizes, const char *list, ftb_status wanted,
                    const char *cause) {
    ftb_options *options = options_from(list);
    ftb_plan *plan = (ftb_plan *)options;
    ftb_status status = plan_on_all_ranks(job->transport, &plan, sizes, options);
    expect(status, ftb_options_error(options), wanted, cause);
    CHECK(plan == NULL);
    ftb_options_destroy(options);
}

static void check_planning(const Job *job) {
    bool last = job->rank == job->size - 1;
    refused(job, last ? NULL : small, "", FTB_BAD_ARGUMENT, "null pointer");
    refused(job, (int64_t[]){8, last ? 0 : 6, 5}, "", FTB_BAD_SIZE, "8x0x5");
    refused(job, (int64_t[]){-8, -6, 5}, "", FTB_BAD_SIZE, "-8x-6x5");
    refused(job, (int64_t[]){(INT64_C(1) << 32) + 8, 6, 5}, "", FTB_BAD_SIZE, "4294967304x6x5");
    refused(job, (int64_t[]){1 << 30, 1 << 30, 1 << 30}, "", FTB_BAD_SIZE, "2^44");
    refused(job, (int64_t[]){1 << 14, 1 << 14, 1 << 14}, "", FTB_NO_MEMORY, "TiB of memory");
    refused(job, (int64_t[]){8, 6, last ? 4 : 5}, "", FTB_RANKS_DISAGREE, "axis z");
    refused(job, small, last ? "algorithm=pencils" : "", FTB_RANKS_DISAGREE, "`algorithm`");
    refused(job, small, last ? "type=real" : "", FTB_RANKS_DISAGREE, "`type`");
    refused(job, small, last ? "algoritm=slabs,pad=0" : "pad=0", FTB_BAD_OPTION, "'algoritm'");
    refused(job, small, "window=0", FTB_BAD_OPTION, "`window` takes");
    refused(job, small, "procs=5x7", FTB_BAD_OPTION, "needs 35 ranks");
    refused(job, small, "algorithm=exchange,batch=2", FTB_BAD_OPTION, "`batch`");
    refused(job, small, "wisdom=/no/such/folder/file", FTB_FILE_ERROR, "/no/such/folder/file");
    ftb_plan *plan = NULL;
    CHECK(plan_on_all_ranks(job->transport, last ? NULL : &plan, small, NULL) == FTB_BAD_ARGUMENT);
    ftb_options *options = ftb_options_create(FTB_VERSION + last);
    CHECK(plan_on_all_ranks(job->transport, &plan, small, options) == FTB_UNSUPPORTED);
    ftb_options_destroy(options);
    double memory[4];
    options = options_from("");
    ftb_options_set_memory(options, last ? memory : NULL, sizeof memory);
    CHECK(plan_on_all_ranks(job->transport, &plan, small, options) == FTB_RANKS_DISAGREE);
    ftb_options_set_memory(options, memory, sizeof memory);
    ftb_status status = plan_on_all_ranks(job->transport, &plan, small, options);
    expect(status, ftb_options_error(options), FTB_NO_MEMORY, "was handed 32");
    ftb_options_destroy(options);
}

static void check_transforms(const Job *job) {
    bool last = job->rank == job->size - 1;
    ftb_plan *plan = NULL;
    ftb_options *options = options_from("layout=own");
    CHECK(plan_on_all_ranks(job->transport, &plan, small, options) == FTB_OK);
    ftb_options_destroy(options);
    char *u = ftb_allocate(plan);
    const char *text = ftb_plan_error(plan);
    expect(ftb_forward(plan, last ? NULL : u, u), text, FTB_BAD_ARGUMENT,
           "input is a null pointer");
    expect(ftb_backward(plan, u, last ? NULL : u), text, FTB_BAD_ARGUMENT,
           "output is a null pointer");
    expect(ftb_forward(plan, u + last, u), text, FTB_BAD_ARGUMENT, "not aligned");
    expect(ftb_forward_from(plan, NULL, NULL, u), text, FTB_BAD_ARGUMENT, "source");
    expect(ftb_forward(plan, u, last ? ftb_own_field(plan) : u), text, FTB_BAD_ARGUMENT,
           "wrong one");
    expect((last ? ftb_backward : ftb_forward)(plan, u, u), text, FTB_RANKS_DISAGREE, "backward");
    const void *in[] = {u, u};
    void *out[] = {u, u};
    expect(ftb_forward_batch(plan, last, in, out), text, FTB_RANKS_DISAGREE,
           "number of transforms");
    expect(ftb_backward_batch(plan, 2, in, out), text, FTB_BAD_ARGUMENT, "share an array");
    expect(ftb_forward_batch(plan, 1, last ? NULL : in, out), text, FTB_BAD_ARGUMENT,
           "null pointer");
    expect(ftb_backward_series(plan, 1, NULL), text, FTB_BAD_ARGUMENT, "series");
    CHECK(ftb_read_field(plan, (int64_t[]){1, 0, ftb_field_box(plan).start[2]}, 8, u) ==
          FTB_BAD_ARGUMENT);
    CHECK(ftb_forward(NULL, u, u) == FTB_BAD_ARGUMENT && ftb_field_box(NULL).elements == 0);
    CHECK(ftb_forward(plan, u, u) == FTB_OK && text[0] == '\0');
    ftb_free(u);
    ftb_destroy(plan);
    ftb_destroy(NULL);
}

void check_errors(const Job *job) {
    check_planning(job);
    check_transforms(job);
}
