/* Whatever one rank does wrong, all get the same status and text, and can go on. */
#include "checks.h"

#include <math.h>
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

static void refused_boxes(const Job *job, const char *list, const ftb_box *field,
                          const ftb_box *spectrum, ftb_status wanted, const char *cause) {
    ftb_options *options = options_from(list);
    ftb_options_set_boxes(options, field, spectrum);
    ftb_plan *plan = NULL;
    ftb_status status = plan_on_all_ranks(job->transport, &plan, small, options);
    expect(status, ftb_options_error(options), wanted, cause);
    CHECK(!field || ftb_describe(&(ftb_info){0}, small, 2, options) == FTB_UNSUPPORTED);
    ftb_options_destroy(options);
}

/* On two ranks. */
static void check_layouts(const Job *job) {
    int64_t rank = job->rank;
    const ftb_box half = {{4 * rank, 0, 0}, {4, 6, 5}};
    const ftb_status bad = FTB_BAD_ARGUMENT;
    refused_boxes(job, "", &(ftb_box){{3 * rank, 2 * rank, 0}, {5, 4, 5}}, NULL, bad,
                  "the field's boxes of ranks 0 and 1 overlap: both hold x=3, y=2, z=0");
    refused_boxes(job, "", NULL, &(ftb_box){{4 * rank, 0, 0}, {4, 6, 5 - 2 * rank}}, bad,
                  "the spectrum's boxes leave a gap: no rank holds x=4, y=0, z=3");
    refused_boxes(
        job, "type=real", &half, &half, bad,
        "rank 1, the spectrum's box has start 4 and count 4 along x, where the spectrum has 5");
    refused_boxes(job, "", &(ftb_box){{INT64_MAX, 0, 0}, {INT64_MAX, 1, 1}}, NULL, bad, "along x");
    refused_boxes(job, "", &(ftb_box){{0, 0, 0}, {8, -6, 0}}, NULL, bad, "count -6");
    refused_boxes(job, "", &(ftb_box){{4 * rank, 0, 0}, {4, 6, 5}, {1, 4, 24 - rank}}, NULL, bad,
                  "on rank 1, the field's strides 1, 4, 23 do not keep");
    refused_boxes(job, "", &(ftb_box){{4 * rank, 0, 0}, {4, 6, 5}, {1, 4, INT64_MIN}}, NULL, bad,
                  "strides");
    refused_boxes(job, "", rank ? &half : NULL, NULL, FTB_RANKS_DISAGREE, "a box for the field");
    refused_boxes(job, "layout=own", &half, NULL, FTB_BAD_OPTION, "`layout` own");
    refused_boxes(job, "device=opencl", &half, NULL, FTB_UNSUPPORTED, "on the CPU only");
    refused(job, small, "device=opencl,order=natural", FTB_UNSUPPORTED, "`order` natural works on");
    refused(job, small, "device=cuda,kinds=dft;dct2;dft", FTB_UNSUPPORTED, "`kinds`");
    refused(job, small, "device=cuda,modes=4x4x4", FTB_UNSUPPORTED, "`modes`");
    refused(job, small, "device=cuda,components=3", FTB_UNSUPPORTED, "`components`");
    refused(job, small, "components=0", FTB_BAD_OPTION, "`components`");
    refused(job, (int64_t[]){1 << 20, 2, 2}, "components=4096", FTB_BAD_SIZE, "`components`");
    refused(job, small, rank ? "components=2" : "", FTB_RANKS_DISAGREE, "`components`");
    refused(job, small, "kinds=dft;dct2", FTB_BAD_OPTION, "for each of x, y and z");
    refused(job, small, "kinds=dft;dct5;dft", FTB_BAD_OPTION, "not 'dft,dct5,dft'");
    refused(job, small, "kinds=dft;dft;dft;", FTB_BAD_OPTION, "`kinds`");
    refused(job, (int64_t[]){8, 1, 5}, "kinds=dft;dct1;dft", FTB_BAD_OPTION, "axis y");
    refused(job, small, "modes=8x7x5", FTB_BAD_OPTION, "7 for axis y, which has 6 points");
    refused(job, small, "modes=8x6x4,kinds=DFT; dft ; none", FTB_BAD_OPTION, "and no transform");
    refused(job, small, "modes=8x6", FTB_BAD_OPTION, "three sizes");
    refused(job, small, rank ? "modes=4x4x4" : "", FTB_RANKS_DISAGREE, "`modes`");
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
    ftb_box box = ftb_field_box(plan);
    CHECK(ftb_read_field(plan, box.start, box.count[0] + 1, u) == FTB_BAD_ARGUMENT);
    CHECK(ftb_read_field(plan, box.start, box.count[0] * (box.count[1] + 1), u) ==
          FTB_BAD_ARGUMENT);
    CHECK(ftb_forward(NULL, u, u) == FTB_BAD_ARGUMENT && ftb_field_box(NULL).elements == 0);
    CHECK(ftb_forward(plan, u, u) == FTB_OK && text[0] == '\0');
    ftb_free(u);
    ftb_destroy(plan);
    ftb_destroy(NULL);
}

static void fill_with_ones(double *array, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        array[i] = 1;
}

/* With `check` off, only the rank with the bad argument gets a status, and the others get NaN. */
static void check_unchecked_transforms(const Job *job, const char *list) {
    bool last = job->rank == job->size - 1;
    ftb_plan *plan = NULL;
    ftb_options *options = options_from(list);
    CHECK(plan_on_all_ranks(job->transport, &plan, small, options) == FTB_OK);
    ftb_options_destroy(options);
    ftb_box spectrum = ftb_spectrum_box(plan);
    int64_t reals = ftb_field_box(plan).elements * (strstr(list, "type=real") ? 1 : 2);
    double *u = ftb_allocate(plan);
    double *v = ftb_allocate(plan);
    ftb_status wanted = last ? FTB_BAD_ARGUMENT : FTB_OK;

    fill_with_ones(u, reals);
    CHECK(ftb_forward(plan, last ? NULL : u, u) == wanted);
    CHECK(last ? u[0] == 1 : isnan(u[0]));

    fill_with_ones(u, reals);
    fill_with_ones(v, reals);
    void *arrays[] = {u, last ? u : v};
    CHECK(ftb_backward_batch(plan, 2, (const void *const *)arrays, arrays) == wanted);
    CHECK(last ? v[0] == 1 : isnan(v[0]));

    fill_with_ones(u, reals);
    CHECK(ftb_forward(plan, u, u) == FTB_OK);
    bool has_origin = !spectrum.start[0] && !spectrum.start[1] && !spectrum.start[2];
    CHECK(fabs(u[0] - (has_origin ? 8 * 6 * 5 : 0)) < 1e-12);
    ftb_free(u);
    ftb_free(v);
    ftb_destroy(plan);
}

/* An outline tells what the real plan does, and refuses all that would need its memory. */
static void check_outline(const Job *job) {
    ftb_options *options =
        options_from("layout=own,direct=off,node_size=1,type=real,kinds=dft;dct2;dst3");
    ftb_plan *outline = NULL;
    ftb_plan *plan = NULL;
    CHECK(ftb_plan_outline(NULL, small, job->size, options) == FTB_BAD_ARGUMENT);
    CHECK(ftb_plan_outline(&outline, small, job->size, options) == FTB_OK);
    CHECK(plan_on_all_ranks(job->transport, &plan, small, options) == FTB_OK);
    ftb_options_destroy(options);
    char real[2048];
    char outlined[2048];
    int64_t length = ftb_print_plan(plan, real, sizeof real);
    CHECK(length == (int64_t)strlen(real) && length == ftb_print_plan(plan, NULL, 0));
    ftb_print_plan(outline, outlined, sizeof outlined);
    CHECK(job->rank > 0 || strcmp(real, outlined) == 0);
    CHECK(strstr(real, "real dft along x and dct2 along y") && strstr(real, "dst3 along z"));
    CHECK(strstr(real, "dst2 along z") && strstr(real, "dct3 along y and real dft along x"));
    memset(outlined, 'x', sizeof outlined);
    CHECK(ftb_print_plan(plan, outlined, 30) == length && strlen(outlined) == 29 &&
          outlined[30] == 'x');
    CHECK(ftb_print_plan(NULL, real, 1) == -1 && ftb_print_plan(plan, NULL, 1) == -1);

    void *u = ftb_allocate(outline);
    expect(ftb_forward(outline, u, u), ftb_plan_error(outline), FTB_BAD_ARGUMENT, "outline");
    CHECK(!ftb_own_field(outline) && ftb_traffic_to(outline, 0).bytes == 0);
    CHECK(ftb_measure_limits(outline, NULL, NULL) == FTB_BAD_ARGUMENT);
    ftb_clear(outline);
    ftb_free(u);
    ftb_destroy(outline);
    ftb_destroy(plan);
}

void check_errors(const Job *job) {
    check_outline(job);
    check_planning(job);
    check_layouts(job);
    check_transforms(job);
    check_unchecked_transforms(job, "check=off");
    check_unchecked_transforms(job, "check=off,type=real,order=natural,direct=off");
    check_unchecked_transforms(job, "check=off,layout=own,pipeline=on,sync=signal");
}
