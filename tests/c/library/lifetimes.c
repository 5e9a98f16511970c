/* Plans come and go, several at a time, and leave nothing behind. */
#include "checks.h"

#include "base/integers.h"
#include "machine/host.h"
#include "machine/sockets.h"

#include <fenv.h>
#include <malloc.h>
#include <math.h>

enum { ALIVE = 3 };

typedef struct {
    int64_t heap, mapped, descriptors;
} Usage;

static void count_one(void *count, int descriptor, const char *target) {
    (void)descriptor, (void)target;
    ++*(int64_t *)count;
}

static Usage usage_now(void) {
    struct mallinfo2 heap = mallinfo2();
    Usage usage = {.heap = (int64_t)(heap.uordblks + heap.hblkhd),
                   .mapped = KIB * read_number("/proc/self/status", "VmSize")};
    for_each_descriptor(count_one, &usage.descriptors);
    return usage;
}

/* The transform of a constant is N times it at the origin. */
static void use(ftb_plan *plan) {
    ftb_box field = ftb_field_box(plan);
    ftb_box spectrum = ftb_spectrum_box(plan);
    double *u = ftb_allocate(plan);
    for (int64_t i = 0; i < 2 * field.elements; i++)
        u[i] = 1;
    CHECK(ftb_forward(plan, u, u) == FTB_OK);
    bool origin = spectrum.start[0] == 0 && spectrum.start[1] == 0;
    CHECK(fabs(u[0] - (origin ? 64 * 32 * 6 : 0)) < 1e-6);
    ftb_free(u);
}

static void make_and_destroy(const Job *job, int plans) {
    static const char *const lists[] = {
        "algorithm=slabs", "algorithm=exchange,direct=on", "procs=2x1,layout=own,sync=signal",
        "algorithm=chunks,pipeline=on", "algorithm=pencils,engine=fftw,threads=2"};
    const int64_t sizes[] = {64, 32, 6};
    ftb_plan *alive[ALIVE] = {NULL};
    for (int i = 0; i < plans; i++) {
        ftb_destroy(alive[i % ALIVE]);
        ftb_options *options = options_from(lists[i % COUNT_OF(lists)]);
        if (i % 10 == 0)
            CHECK(plan_on_all_ranks(job->transport, &alive[i % ALIVE], NULL, options) != FTB_OK);
        CHECK(plan_on_all_ranks(job->transport, &alive[i % ALIVE], sizes, options) == FTB_OK);
        ftb_options_destroy(options);
        if (alive[(i + 1) % ALIVE])
            use(alive[(i + 1) % ALIVE]);
    }
    for (int i = 0; i < ALIVE; i++)
        ftb_destroy(alive[i]);
}

/* Prints what has grown. Rounding upwards shows whether anything sets the floating-point mode. */
void check_lifetimes(const Job *job, int warm_up, int plans) {
    fesetround(FE_UPWARD);
    make_and_destroy(job, warm_up);
    Usage before = usage_now();
    make_and_destroy(job, plans);
    Usage after = usage_now();
    CHECK(fegetround() == FE_UPWARD);
    fesetround(FE_TONEAREST);
    if (job->rank == 0)
        printf("%lld %lld %lld\n", (long long)(after.heap - before.heap),
               (long long)(after.mapped - before.mapped),
               (long long)(after.descriptors - before.descriptors));
}
