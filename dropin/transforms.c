#include "transforms.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/room.h"
#include "base/scramble.h"
#include "ftbench_mpi.h"
#include "ftbench_rma.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Only the planner's calls touch it, which FFTW allows to one thread at a time. */
static Transform *shareable;
static Layout last_destroyed;

/* A program may count on the memory of a plan that it has destroyed. */
enum { LINGERING_SHARE_OF_FREE = 8 };

static bool has_same_ranks(const Transform *one, const Transform *other) {
    int groups = MPI_UNEQUAL;
    MPI_Group_compare(one->group, other->group, &groups);
    return groups == MPI_IDENT;
}

static bool suits(const Transform *made, const Transform *wanted) {
    return has_same_ranks(made, wanted) &&
           memcmp(&made->layout, &wanted->layout, sizeof(Layout)) == 0 &&
           made->options == wanted->options && made->threads == wanted->threads &&
           (wanted->is_quick || !made->is_quick);
}

static void destroy(Transform *transform) {
    Transform **place = &shareable;
    while (*place && *place != transform)
        place = &(*place)->next;
    if (*place)
        *place = transform->next;
    last_destroyed = transform->layout;
    ftb_destroy(transform->plan);
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (!has_ended)
        MPI_Group_free(&transform->group);
    free(transform);
}

/* Those of the same ranks as `like`, or all if it is NULL. */
static void destroy_unused(const Transform *like) {
    for (Transform *one = shareable, *next; one; one = next) {
        next = one->next;
        if (!one->users && (!like || has_same_ranks(one, like)))
            destroy(one);
    }
}

/* A window cannot linger: FFTW's cleanup is not collective, and so could not free it. */
static bool may_linger(const Transform *transform, MPI_Comm comm) {
    if (!transform->is_shareable || transform->carrier != ON_MPI)
        return false;
    MPI_Comm node;
    int node_ranks = 1;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &node_ranks);
    MPI_Comm_free(&node);
    int64_t bytes = LINGERING_SHARE_OF_FREE * ftb_plan_info(transform->plan)->memory_bytes;
    int is_small = check_memory_beside(bytes, 0, node_ranks, &(Error){0});
    MPI_Allreduce(MPI_IN_PLACE, &is_small, 1, MPI_INT, MPI_MIN, comm);
    return is_small;
}

/* Programs often plan before they fill their arrays, whose pages then still look free. */
static int64_t untouched_bytes(const Problem *problem, const Request *request) {
    int64_t in = is_backward(request) ? problem->spectrum_bytes : problem->field_bytes;
    int64_t out = is_backward(request) ? problem->field_bytes : problem->spectrum_bytes;
    if (request->in == request->out) {
        out = max64(in, out);
        in = 0;
    }
    return in - resident_bytes_of(request->in, in) + out - resident_bytes_of(request->out, out);
}

static void set_number(ftb_options *options, const char *name, int64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%lld", (long long)number);
    ftb_options_set(options, name, text);
}

static void make_plan(Transform *transform, const Problem *problem, MPI_Comm comm,
                      ftb_options *options, Error *error) {
    bool is_single = transform->layout.real_bytes == sizeof(float);
    ftb_options_set(options, "precision", is_single ? "single" : "double");
    ftb_options_set(options, "type", problem->is_real ? "real" : "complex");
    ftb_options_set(options, "kinds", problem->kinds);
    ftb_options_set(options, "effort", transform->is_quick ? "estimate" : "measure");
    ftb_options_set(options, "check", "off"); /* FFTW's calls have no way to report a failure */
    if (!ftb_options_get(options, "threads"))
        set_number(options, "threads", transform->threads);
    ftb_options_set_boxes(options, &problem->field, &problem->spectrum);
    ftb_status status = (transform->carrier == ON_RMA ? ftb_plan_rma : ftb_plan_mpi)(
        &transform->plan, comm, problem->sizes, options);
    if (status != FTB_OK)
        fail(error, status, "%s", ftb_options_error(options));
}

static Transform *create(Transform wanted, const Request *request, ftb_options *options,
                         Error *error) {
    int rank = 0;
    MPI_Comm_rank(request->comm, &rank);
    Problem problem = problem_of(&wanted.layout, rank);
    Transform *made = malloc(sizeof *made);
    int64_t needs[] = {!made, untouched_bytes(&problem, request),
                       memcmp(&last_destroyed, &wanted.layout, sizeof(Layout)) == 0};
    destroy_unused(&wanted);
    MPI_Allreduce(MPI_IN_PLACE, needs, COUNT_OF(needs), MPI_INT64_T, MPI_MAX, request->comm);
    set_number(options, "reserve", needs[1]);
    if (needs[0])
        fail_for_tables(error);
    else
        make_plan(&wanted, &problem, request->comm, options, error);
    if (!made || !wanted.plan) {
        free(made);
        return NULL;
    }
    *made = wanted;
    made->lingers = needs[2] && may_linger(made, request->comm);
    if (made->is_shareable) {
        made->next = shareable;
        shareable = made;
    }
    return made;
}

Transform *transform_acquire(const Layout *layout, const Request *request, int threads,
                             ftb_options *options, Carrier carrier, Error *error) {
    Transform wanted = {.carrier = carrier,
                        .layout = *layout,
                        .options = hash_text(options_text()),
                        .threads = threads,
                        .is_quick = plans_quickly(request)};
    MPI_Comm_group(request->comm, &wanted.group);
    Transform *found = shareable;
    while (found && !suits(found, &wanted))
        found = found->next;
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    /* With MPI_THREAD_MULTIPLE, two of FFTW's plans may run at once. */
    int all[] = {found != NULL, level < MPI_THREAD_MULTIPLE};
    MPI_Allreduce(MPI_IN_PLACE, all, COUNT_OF(all), MPI_INT, MPI_MIN, request->comm);
    wanted.is_shareable = all[1];
    Transform *transform = all[0] ? found : create(wanted, request, options, error);
    if (all[0] || !transform)
        MPI_Group_free(&wanted.group);
    if (transform)
        transform->users++;
    return transform;
}

void transform_release(Transform *transform) {
    if (!--transform->users && !transform->lingers)
        destroy(transform);
}

void transforms_retire(void) {
    destroy_unused(NULL);
    for (; shareable; shareable = shareable->next)
        shareable->lingers = false;
}
