/* memory_test bound PLANS | counted PLANS: on so many seeded plans, a rank needs no more than the
 * manual promises, and has allocated no more than was counted. */
#include "api/footprint.h"
#include "api/tuner.h"
#include "base/scramble.h"
#include "check.h"

#include <inttypes.h>
#include <malloc.h>
#include <string.h>

/* The promise: beside its shares, a constant, and tables by the axes' points and by the ranks. */
enum { SHARES = 4, CONSTANT = 32 * MIB, POINT_BYTES = 256, PEER_BYTES = 2 * KIB };
enum { RANK_BYTES = 160, RANK_BYTES_IN_CHUNKS = 768 };

typedef struct {
    int64_t n[AXES];
    int ranks;
    char words[256]; /* name=value, with a space after each */
} Case;

static int64_t draw(uint64_t *seed, int64_t least, int64_t most) {
    return least + (int64_t)(scramble((*seed)++) % (uint64_t)(most - least + 1));
}

static bool has(const Case *c, const char *word) {
    return strstr(c->words, word) != NULL;
}

static ftb_options *options_of(Case c) {
    ftb_options *options = ftb_options_create(FTB_VERSION);
    for (char *rest = c.words, *value; (value = strsep(&rest, " ")) && *value;) {
        const char *name = strsep(&value, "=");
        CHECK(ftb_options_set(options, name, value) == FTB_OK);
    }
    return options;
}

static ftb_info described(const Case *c) {
    ftb_options *options = options_of(*c);
    ftb_info info;
    CHECK(ftb_describe(&info, c->n, c->ranks, options) == FTB_OK);
    ftb_options_destroy(options);
    return info;
}

static void check_at_most(const Case *c, const char *verb, int64_t bytes, int64_t limit) {
    if (bytes > limit)
        fprintf(stderr, "%" PRId64 "x%" PRId64 "x%" PRId64 " on %d, %s%s %.2f MiB, over %.2f\n",
                c->n[X], c->n[Y], c->n[Z], c->ranks, c->words, verb, (double)bytes / MIB,
                (double)limit / MIB);
    CHECK(bytes <= limit);
}

static void add_word(Case *c, uint64_t *seed, const char *const *words, int count) {
    size_t used = strlen(c->words);
    snprintf(c->words + used, sizeof c->words - used, "%s", words[draw(seed, 0, count - 1)]);
}

static void add_options(Case *c, uint64_t *seed) {
    static const char *const types[] = {"", "type=real "};
    static const char *const orders[] = {"", "order=natural "};
    static const char *const engines[] = {"", "", "precision=single ", "engine=fftw "};
    static const char *const nodes[] = {"", "direct=off ", "node_size=4 ", "node_size=128 "};
    static const char *const methods[] = {"",
                                          "",
                                          "algorithm=slabs ",
                                          "algorithm=pencils ",
                                          "algorithm=exchange ",
                                          "algorithm=chunks ",
                                          "batch=4 ",
                                          "aggregate=on ",
                                          "aggregate=on algorithm=exchange ",
                                          "sync=signal "};
    add_word(c, seed, types, COUNT_OF(types));
    add_word(c, seed, orders, COUNT_OF(orders));
    add_word(c, seed, engines, COUNT_OF(engines));
    add_word(c, seed, nodes, COUNT_OF(nodes));
    add_word(c, seed, methods, COUNT_OF(methods));
}

/* Powers of two, with no more ranks than the two shortest axes can be split over. */
static Case even_case(uint64_t *seed, int most_levels, int most_rank_levels) {
    Case c = {0};
    bool flat = draw(seed, 0, 3) == 0;
    int64_t levels[AXES];
    do {
        for (int axis = 0; axis < AXES; axis++)
            levels[axis] = flat && axis == Z ? 0 : draw(seed, 3, flat ? 18 : 14);
    } while (levels[X] + levels[Y] + levels[Z] > most_levels);
    for (int axis = 0; axis < AXES; axis++)
        c.n[axis] = INT64_C(1) << levels[axis];
    int64_t across = min64(levels[X] - 1, levels[Y]) + (flat ? 0 : min64(levels[Y], levels[Z]));
    int64_t most = min64(across, most_rank_levels);
    c.ranks = 1 << draw(seed, draw(seed, 0, 1) ? 0 : max64(0, most - 3), most);
    add_options(&c, seed);
    return c;
}

/* The largest box on the plan's process grid. Half a real field's modes are an odd number. */
static int64_t share_of_case(const Case *c, const ftb_info *info) {
    int64_t x = has(c, "real") ? c->n[X] / 2 + 1 : c->n[X];
    int64_t field =
        x * ceil_div(c->n[Y], info->process_rows) * ceil_div(c->n[Z], info->process_columns);
    int64_t spectrum =
        ceil_div(x, info->process_rows) * ceil_div(c->n[Y], info->process_columns) * c->n[Z];
    return max64(field, spectrum) * info->element_bytes;
}

static void check_bound(const Case *c) {
    ftb_info info = described(c);
    int64_t longest = max64(c->n[X], max64(c->n[Y], c->n[Z]));
    /* Other nodes may get another process grid, and another algorithm. */
    int64_t peers = has(c, "node_size") ? max64(info.process_rows, info.process_columns)
                                        : min64(c->ranks, longest);
    check_at_most(c, "needs", info.memory_bytes,
                  SHARES * share_of_case(c, &info) + CONSTANT + POINT_BYTES * longest +
                      (has(c, "chunks") ? RANK_BYTES_IN_CHUNKS : RANK_BYTES) * (int64_t)c->ranks +
                      PEER_BYTES * peers);
}

static const Case once_too_large[] = {{{2048, 2048, 256}, 512, "type=real order=natural "},
                                      {{1024, 1024, 64}, 128, "type=real order=natural "},
                                      {{2048, 2048, 2048}, 4096, "order=natural "},
                                      {{16, 65536, 1}, 8, ""},
                                      {{65536, 16, 1}, 8, ""},
                                      {{16384, 16384, 1}, 1024, "aggregate=on "}};

static void check_bounds(int count) {
    for (const Case *c = once_too_large; c < once_too_large + COUNT_OF(once_too_large); c++) {
        ftb_info info = described(c);
        check_at_most(c, "needs", info.memory_bytes,
                      SHARES * share_of_case(c, &info) + CONSTANT / 2);
    }
    check_bound(&(Case){{8192, 4096, 4096}, 262144, "order=natural "});
    uint64_t seed = 27;
    for (int i = 0; i < count; i++) {
        Case c = even_case(&seed, 40, 18);
        check_bound(&c);
    }
}

static int64_t bytes_in_use(void) {
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

/* Makes one rank's engine and schedules, as a plan would. */
static void check_count(const Case *c) {
    ftb_options *options = options_of(*c);
    ftb_options_set(options, "effort", "estimate");
    Spec spec;
    CHECK(spec_read(&spec, c->n, c->ranks, options, &(Error){0}));
    spec.fullest = (int)max64(1, spec.node_ranks);
    Plan plan = plan_on_rank(&spec, 0);
    Executor executor = {.transport = &(Transport){.size = c->ranks},
                         .sharers = {.size = spec.node_ranks}};
    int64_t before = bytes_in_use();
    Engine *engine = crew_create(choices_for(&spec).engine, plan.steps, plan_steps(&plan));
    CHECK(engine != NULL);
    CHECK(executor_follow(&executor, &plan));
    int64_t allocated = bytes_in_use() - before;
    int64_t counted = footprint_of(&spec).private_bytes;
    check_at_most(c, "allocates", allocated, counted);
    /* What FFTW keeps for a length with a large prime factor can only be guessed. */
    check_at_most(c, "counts", counted, 3 * allocated + 8 * MIB);
    executor_drop_schedules(&executor);
    engine->destroy(engine);
    ftb_options_destroy(options);
}

static void check_counts(int count) {
    static const Case others[] = {{{60, 10007, 1}, 4, ""},
                                  {{100003, 8, 1}, 4, "type=real "},
                                  {{45000, 16, 1}, 4, "modes=30000x10x1 "},
                                  {{8, 30000, 1}, 2, "kinds=dft,dct2,none "},
                                  {{96, 1536, 35}, 7, "modes=64x1024x20 "},
                                  {{96, 80, 64}, 2, "components=9 type=real "},
                                  {{256, 192, 1}, 2, "components=51 "},
                                  {{129, 127, 96}, 2, "kinds=dct1,dst1,dct4 type=real "},
                                  {{1009, 479, 101}, 3, "threads=3 "},
                                  {{256, 256, 256}, 1, "threads=8 components=3 "}};
    /* Large blocks would be mapped with room to align them, which is never touched. */
    mallopt(M_MMAP_MAX, 0);
    /* FFTW's planner is the process's, and is made with its first plan. */
    for (Precision precision = single_precision_is_built() ? PRECISION_SINGLE : PRECISION_DOUBLE;
         precision <= PRECISION_DOUBLE; precision++) {
        Fft *first = fft_create(
            (EngineChoice){ENGINE_FFTW},
            (FftShape){
                .length = 8, .element = one_complex(precision), .threads = 1, .estimates = true});
        first->destroy(first);
    }
    for (int i = 0; i < COUNT_OF(once_too_large); i++)
        check_count(&once_too_large[i]);
    for (int i = 0; i < COUNT_OF(others); i++)
        check_count(&others[i]);
    uint64_t seed = 2006;
    for (int i = 0; i < count; i++) {
        Case c = even_case(&seed, 28, 10);
        for (int axis = 0; i % 2 && axis < AXES; axis++)
            c.n[axis] -= draw(&seed, 0, 1) ? c.n[axis] / 4 : draw(&seed, 0, c.n[axis] / 2);
        check_count(&c);
    }
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    (strcmp(argv[1], "bound") == 0 ? check_bounds : check_counts)((int)strtol(argv[2], NULL, 10));
    return 0;
}
