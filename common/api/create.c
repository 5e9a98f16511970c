/* Making and destroying plans. After each step that can fail on one rank, all ranks agree. */
#include "api/create.h"

#include "api/boxes.h"
#include "api/describe.h"
#include "api/on_device.h"
#include "api/placement.h"
#include "base/words.h"
#include "machine/clock.h"
#include "machine/host.h"
#include "machine/memory_limits.h"
#include "transport/agreement.h"
#include "transport/progress_thread.h"

#include <stdlib.h>

/* Only rank 0 reads the wisdom, and each rank may choose its device, so those may differ. */
static bool check_alike(Transport *transport, const Spec *spec, bool has_memory, Error *error) {
    enum { SIZES = OPTION_COUNT, MEMORY = SIZES + AXES, BOXES, VALUES = BOXES + SIDES };
    Settings given = spec->given;
    given.wisdom = NULL;
    given.device_index = NULL;
    given.procs = NULL;
    OptionTable table = settings_table(&given);
    int64_t values[VALUES];
    for (int i = 0; i < OPTION_COUNT; i++)
        values[i] = option_value(table, &table.options[i]);
    values[OPTION_INDEX_procs] = spec->process_rows;
    for (int axis = 0; axis < AXES; axis++)
        values[SIZES + axis] = spec->grid.n[axis];
    values[MEMORY] = has_memory;
    for (Side side = FIELD; side < SIDES; side++)
        values[BOXES + side] = spec->has_box[side];
    int differing = first_difference(transport, values, VALUES);
    if (differing >= BOXES)
        return fail(
            error, FTB_RANKS_DISAGREE,
            "only some of the ranks have given a box for the %s; the others need an empty one",
            differing - BOXES == FIELD ? "field" : "spectrum");
    if (differing == MEMORY)
        return fail(error, FTB_RANKS_DISAGREE, "only some of the ranks have handed over memory");
    if (differing >= SIZES)
        return fail(error, FTB_RANKS_DISAGREE, "the ranks disagree on the size of axis %c",
                    "xyz"[differing - SIZES]);
    return differing < 0 || fail(error, FTB_RANKS_DISAGREE, "the ranks disagree on `%s`",
                                 table.options[differing].name);
}

static ftb_plan *allocate_plan(Transport *transport, const Spec *spec, Error *error) {
    ftb_plan *plan = try_allocate(1, sizeof *plan);
    if (plan) {
        Executor *executor = &plan->executor;
        executor->transport = transport;
        plan->rank = transport->rank;
        executor->reachable =
            allocate_in(&plan->allocations, transport->size, sizeof *executor->reachable);
        executor->bytes_sent =
            allocate_in(&plan->allocations, transport->size, sizeof *executor->bytes_sent);
        plan->node_tables = allocate_in(&plan->allocations, transport->size, 2 * sizeof(int));
        plan->checks = spec->given.check;
        plan->fences = spec->given.fence;
    }
    if (!plan || plan->allocations.failed)
        fail_for_tables(error);
    return plan;
}

/* Aligned if there is room for that, which is faster. */
static char *take_memory(const ftb_options *options, int64_t bytes, Error *error) {
    if (!options || !options->memory)
        return NULL;
    if (options->memory_bytes < bytes)
        fail(error, FTB_NO_MEMORY,
             "the plan needs %lld bytes of shared memory, and was handed %lld", (long long)bytes,
             (long long)options->memory_bytes);
    char *aligned = align_up(options->memory, SEGMENT_ALIGNMENT);
    return aligned - options->memory <= options->memory_bytes - bytes ? aligned : options->memory;
}

static bool attach_memory(ftb_plan *plan, const Spec *spec, const ftb_options *options,
                          int node_ranks, Error *error) {
    Executor *executor = &plan->executor;
    Transport *transport = executor->transport;
    double start = clock_seconds();
    Footprint footprint = footprint_of(spec);
    SegmentRequest request = {.bytes = footprint.segment_bytes,
                              .memory = take_memory(options, footprint.segment_bytes, error),
                              .slots = footprint.slots,
                              .collectives = footprint.keys,
                              .direct = wants_peers_memory(&spec->given),
                              .node_size = (int)given_or(spec->given.node_size, 0),
                              .node_ranks = node_ranks};
    int64_t needed =
        footprint.memory_bytes - (request.memory ? request.bytes : 0) + spec->given.reserve;
    bool from_heap = transport->table->has_heap && !request.memory;
    if (from_heap)
        check_memory(needed, node_ranks, error);
    else
        check_memory_beside(needed, 0, node_ranks, error);
    if (!agree(transport, error))
        return false;
    executor->segment = transport_attach(transport, &request, error);
    if (!executor->segment)
        return false;
    if (from_heap) /* only now is it known how much of the plan's own part is resident */
        check_memory_beside(needed, resident_bytes_of(executor->segment, request.bytes), node_ranks,
                            error);
    if (!agree(transport, error))
        return false;
    if (spec->given.touch)
        prepare_pages(executor->segment, request.bytes);
    if (plan->device)
        plan->device->table->pin(plan->device, executor->segment, request.bytes);
    find_reachable(plan, spec);
    plan->info.allocate_seconds = clock_seconds() - start;
    plan->info.mapped_ranks = transport_mapped_ranks(transport);
    memcpy(plan->info.layer, transport->layer, sizeof plan->info.layer);
    return true;
}

static bool make_ones(ftb_plan *plan, Grid grid, Error *error) {
    int64_t longest = max64(grid.n[X], max64(grid.n[Y], grid.n[Z]));
    plan->ones = allocate_in(&plan->allocations, longest, sizeof *plan->ones);
    for (int64_t i = 0; plan->ones && i < longest; i++)
        plan->ones[i] = 1;
    if (!plan->ones)
        fail_for_tables(error);
    return agree(plan->executor.transport, error);
}

static bool suit_transport(Executor *executor, Spec *spec, Error *error) {
    const TransportTable *table = executor->transport->table;
    bool has_signals = table->two_sided || table->signal;
    if (!has_signals && spec->given.sync == SYNC_SIGNAL)
        return fail(error, FTB_UNSUPPORTED, "this transport has no signals; set `sync` barrier");
    if (!has_signals)
        spec->given.sync = SYNC_BARRIER;
    if (!check_combination(&spec->given, table, error))
        return false;
    if (has_progress_thread(&spec->given))
        executor->transport =
            with_progress_thread(executor->transport, (int)spec->given.pause, error);
    return error->status == FTB_OK;
}

static bool try_channels(ftb_plan *plan, const Spec *spec, Error *error) {
    Transport *transport = plan->executor.transport;
    bool leave_early = false;
    bool works = spec->given.algorithm != PARTITIONED ||
                 transport->table->try_channels(transport, &leave_early, error);
    plan->info.parts_leave_early = leave_early;
    return works;
}

/* Once the tuner has settled the boxes. */
static void allocate_own_arrays(ftb_plan *plan, Error *error) {
    for (Side side = FIELD; side < SIDES; side++)
        plan->separate_own[side] = allocate_in(&plan->allocations, plan->boxes[side].elements,
                                               plan->axes.value_bytes[side]);
    if (plan->allocations.failed)
        fail_for_tables(error);
}

static void count_messages(ftb_plan *plan, Nodes nodes) {
    Executor *executor = &plan->executor;
    Transport *transport = executor->transport;
    for (int i = 0; i < plan_reshapes(&executor->plan); i++)
        plan->messages[i] = messages_of(&executor->schedules[i], nodes, executor->sharers);
    ftb_info *info = &plan->info;
    raise_message_counts(info, &executor->plan, plan->messages);
    info->messages = (int64_t)largest_of_all(transport, (double)info->messages);
    info->largest_message = (int64_t)largest_of_all(transport, (double)info->largest_message);
    info->messages_between_nodes =
        (int64_t)largest_of_all(transport, (double)info->messages_between_nodes);
}

static bool complete(ftb_plan *plan, Spec *asked, const ftb_options *options, Error *error) {
    if (!suit_transport(&plan->executor, asked, error) ||
        !gather_boxes(asked, plan->executor.transport, &plan->allocations, error))
        return false;
    NodePlace place = place_on_node(&plan->executor, 0);
    if (has_device(&asked->given) && !open_device(plan, asked, options, place, error))
        return false;
    bool reports_outcome = asked->given.direct == UNSET;
    survey_nodes(plan, asked, options && options->memory ? max64(1, options->memory_bytes) : 0);
    Spec chosen = *asked;
    if (!attach_memory(plan, asked, options, place.ranks, error) ||
        !try_channels(plan, asked, error) || !make_ones(plan, asked->grid, error) ||
        !adopt(plan, asked, error) || (spec_is_tuned(asked) && !adopt_tuned(plan, &chosen, error)))
        return false;
    if (has_separate_own_arrays(asked))
        allocate_own_arrays(plan, error);
    describe(plan, asked, &chosen);
    count_messages(plan, asked->nodes);
    if (reports_outcome)
        plan->info.direct = plan->executor.settings.direct;
    return agree(plan->executor.transport, error);
}

ftb_status ftb_plan_over(Transport *transport, Error *error, ftb_plan **plan,
                         const int64_t sizes[3], ftb_options *options) {
    if (plan)
        *plan = NULL;
    if (!transport)
        return options_report(options, error);
    if (!plan)
        fail(error, FTB_BAD_ARGUMENT, "the place for the plan is a null pointer");
    Spec spec;
    spec_read(&spec, sizes, transport->size, options, error);
    ftb_plan *made = allocate_plan(transport, &spec, error);
    if (agree(transport, error) && made && plan &&
        check_alike(transport, &spec, options && options->memory, error) &&
        complete(made, &spec, options, error))
        *plan = made;
    else if (made)
        ftb_destroy(made);
    else
        transport_release(transport);
    return options_report(options, error);
}

void ftb_destroy(ftb_plan *plan) {
    if (!plan)
        return;
    settle_signals(&plan->executor);
    if (plan->executor.engine)
        plan->executor.engine->destroy(plan->executor.engine);
    if (plan->device) /* it has pinned the transport's memory */
        plan->device->table->close(plan->device);
    transport_release(plan->executor.transport);
    executor_drop_schedules(&plan->executor);
    allocations_free(&plan->allocations);
    free(plan);
}
