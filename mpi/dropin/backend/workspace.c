#include "workspace.h"

#include "../../ranks.h"
#include "api/create.h"
#include "api/handle.h"
#include "base/integers.h"
#include "settings.h"
#include "transport/agreement.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Beyond those of the program's plans, for a program that plans anew for each transform. */
enum { SPARE_LAYOUTS = 12 };

static Workspace *owner_of(const Transport *transport) {
    return (Workspace *)transport->table;
}

static char *attach(Transport *transport, const SegmentRequest *request, Error *error) {
    Workspace *workspace = owner_of(transport);
    SegmentRequest had = workspace->size;
    SegmentRequest *size = &workspace->size;
    *size = *request;
    size->bytes = max64(had.bytes, request->bytes);
    size->slots = (int)max64(had.slots, request->slots);
    size->collectives = (int)max64(had.collectives, request->collectives);
    if (!workspace->segment)
        return workspace->segment = workspace->real_table->attach(transport, size, error);
    workspace->is_too_small =
        size->bytes > had.bytes || size->slots > had.slots || size->collectives > had.collectives;
    if (workspace->is_too_small)
        fail_for_tables(error);
    return workspace->is_too_small ? NULL : workspace->segment;
}

/* Every plan counts its epochs from 0, and the transport must not take one plan's for another's. */
static AllToAll with_own_epoch(const Transport *transport, AllToAll exchange) {
    exchange.epoch =
        (int)(((unsigned)owner_of(transport)->changes << 12) + (unsigned)exchange.epoch);
    return exchange;
}

static void start_all_to_all(Transport *transport, int slot, const AllToAll *exchange) {
    AllToAll own = with_own_epoch(transport, *exchange);
    owner_of(transport)->real_table->start_all_to_all(transport, slot, &own);
}

static void open_channels(Transport *transport, const AllToAll *exchange) {
    AllToAll own = with_own_epoch(transport, *exchange);
    owner_of(transport)->real_table->open_channels(transport, &own);
}

static Transport *lend_transport(Workspace *workspace, Carrier carrier, Error *error) {
    if (workspace->transport)
        return workspace->transport;
    Transport *transport =
        (carrier == ON_RMA ? rma_open : two_sided_open)(workspace->comm, false, error);
    if (!transport)
        return NULL;
    const TransportTable *real = workspace->real_table = transport->table;
    workspace->table = *real;
    workspace->table.attach = attach;
    workspace->table.start_all_to_all = real->start_all_to_all ? start_all_to_all : NULL;
    workspace->table.open_channels = open_channels;
    transport->table = &workspace->table;
    transport->is_lent = true;
    return workspace->transport = transport;
}

static void drop_plans_after(Workspace *workspace, int64_t count) {
    KeptPlan **rest = &workspace->plans;
    while (*rest && count--)
        rest = &(*rest)->next;
    while (*rest) {
        KeptPlan *dropped = *rest;
        *rest = dropped->next;
        ftb_destroy(dropped->plan);
        free(dropped);
    }
}

void workspace_empty(Workspace *workspace) {
    drop_plans_after(workspace, 0);
    if (workspace->transport)
        workspace->transport->is_lent = false;
    transport_release(workspace->transport);
    workspace->transport = NULL;
    workspace->segment = NULL;
}

static void set_number(ftb_options *options, const char *name, int64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%lld", (long long)number);
    ftb_options_set(options, name, text);
}

static ftb_plan *try_plan(Workspace *workspace, const FftwLayout *layout, int64_t reserve,
                          Error *error) {
    int rank = 0;
    MPI_Comm_rank(workspace->comm, &rank);
    Problem problem = problem_of(layout, rank);
    ftb_options *options = ftb_options_create(FTB_VERSION);
    Carrier carrier = options_apply(workspace->options, options, error);
    ftb_options_set(options, "precision",
                    layout->real_bytes == sizeof(float) ? "single" : "double");
    ftb_options_set(options, "type", layout->is_real ? "real" : "complex");
    ftb_options_set(options, "kinds", problem.kinds);
    set_number(options, "components", layout->components);
    ftb_options_set(options, "check", "off"); /* FFTW's calls have no way to report a failure */
    ftb_options_set(options, "touch", workspace->segment ? "off" : "on");
    set_number(options, "threads", layout->threads);
    set_number(options, "reserve", reserve);
    ftb_options_set_boxes(options, &problem.field, &problem.spectrum);
    ftb_plan *plan = NULL;
    workspace->is_too_small = false;
    ftb_plan_over(lend_transport(workspace, carrier, error), error, &plan, problem.sizes, options);
    ftb_options_destroy(options);
    return plan;
}

/* If the segment must grow, the other plans go with it. They are made again when they are needed.
 */
static KeptPlan *make_plan(Workspace *workspace, const FftwLayout *layout, int64_t reserve,
                           Error *error) {
    KeptPlan *kept = malloc(sizeof *kept);
    struct {
        int64_t reserve, users, has_failed;
    } most = {reserve, workspace->users, !kept};
    MPI_Allreduce(MPI_IN_PLACE, &most, 3, MPI_INT64_T, MPI_MAX, workspace->comm);
    if (most.has_failed || !kept) {
        free(kept);
        fail_for_tables(error);
        return NULL;
    }
    drop_plans_after(workspace, most.users + SPARE_LAYOUTS);
    SegmentRequest had = workspace->size;
    ftb_plan *plan = try_plan(workspace, layout, most.reserve, error);
    if (workspace->is_too_small) {
        workspace_empty(workspace);
        *error = (Error){0};
        plan = try_plan(workspace, layout, most.reserve, error);
    }
    if (!plan && !workspace->plans) {
        workspace_empty(workspace);
        workspace->size = had;
    }
    *kept = (KeptPlan){.layout = *layout, .plan = plan};
    if (!plan)
        free(kept);
    return plan ? kept : NULL;
}

/* A plan's signals lie where another's messages land. */
static void take_over_segment(ftb_plan *plan) {
    reset_signals(&plan->executor);
    transport_barrier(plan->executor.transport);
}

ftb_plan *workspace_plan(Workspace *workspace, const FftwLayout *layout, int64_t reserve,
                         Error *error) {
    KeptPlan **place = &workspace->plans;
    while (*place && memcmp(&(*place)->layout, layout, sizeof *layout) != 0)
        place = &(*place)->next;
    KeptPlan *kept = *place;
    if (kept && kept == workspace->plans)
        return kept->plan;
    if (workspace->plans) {
        settle_signals(&workspace->plans->plan->executor);
        transport_barrier(workspace->transport);
    }
    workspace->changes++;
    if (kept)
        *place = kept->next;
    else
        kept = make_plan(workspace, layout, reserve, error);
    if (kept) {
        kept->next = workspace->plans;
        workspace->plans = kept;
    }
    if (workspace->plans)
        take_over_segment(workspace->plans->plan);
    return kept ? kept->plan : NULL;
}
