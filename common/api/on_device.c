#include "api/on_device.h"

#include "base/words.h"
#include "engine/device/device_engine.h"
#include "transport/agreement.h"

#include <stdio.h>

/* The driver and the FFT library take some for themselves. */
#define USABLE_SHARE 0.9

static DeviceSettings settings_for(const Spec *spec) {
    Plan plan = plan_on_rank(spec, 0);
    /* With one reshape a rank's own share can stay on the device. Else only own arrays gain. */
    bool worth_mirroring = plan.settings.own_arrays || plan.step_count == 2;
    DeviceNeeds needs = {.precision = precision_of(&spec->given),
                         .passes_at_once = 1 + plan.settings.pipeline,
                         .mirrors = worth_mirroring ? plan.end_arrays : 0,
                         .alone = spec->ranks == 1,
                         .budget = spec->device_bytes};
    return (DeviceSettings){.needs = needs,
                            .layout = device_layout(needs, plan.steps, plan_steps(&plan)),
                            .computes_input = spec->given.input_kernel != NULL};
}

bool check_device_memory(const Spec *spec, Error *error) {
    int64_t least = has_device(&spec->given) ? settings_for(spec).layout.bytes : 0;
    return least <= spec->device_bytes ||
           fail(error, FTB_NO_MEMORY, "chunks of one plane need %lld KiB on the device, and %s %s",
                (long long)ceil_div(least, KIB),
                spec->given.device_memory ? "`device_memory` is"
                                          : "a rank's share of what is free is",
                size_text(spec->device_bytes).text);
}

static void take_error(const ftb_plan *plan, const Error *from, Error *error) {
    if (from->status != FTB_OK)
        fail(error, from->status, "on rank %d, %s", plan->executor.transport->rank, from->message);
}

bool open_device(ftb_plan *plan, Spec *spec, const ftb_options *options, NodePlace place,
                 Error *error) {
    const Settings *given = &spec->given;
    Transport *transport = plan->executor.transport;
    DeviceRequest request = {.kind = (DeviceKind)given->device,
                             .indices = given->device_index,
                             .node_rank = place.rank,
                             .context = options->context,
                             .current = has_device_arrays(given)};
    if (has_device_arrays(given) && given->device == OPENCL && !request.context)
        fail(error, FTB_BAD_OPTION,
             "`arrays` device on OpenCL needs their context; see ftb_options_set_context");
    Error opening = {0};
    Device *device = plan->device = device_open(&request, &opening);
    take_error(plan, &opening, error);
    if (!agree(transport, error) || !device)
        return false;
    int sharers = place_on_node(&plan->executor, device->identity).ranks;
    double share = USABLE_SHARE * (double)device->free_bytes / sharers;
    if (!given->device_memory)
        spec->device_bytes = (int64_t)-largest_of_all(transport, -share);
    snprintf(plan->info.device_name, sizeof plan->info.device_name, "%s", device->name);
    plan->info.device_is_cpu = !holds_on_all(transport, !device->is_cpu);
    plan->arrays_on_device = has_device_arrays(given);
    if (check_device_memory(spec, error))
        device->table->build(device, real_bytes(precision_of(given)), given->input_kernel);
    take_error(plan, &device->error, error);
    return agree(transport, error);
}

Engine *create_device_engine(ftb_plan *plan, const Spec *spec, Error *error) {
    if (!check_device_memory(spec, error))
        return NULL;
    DeviceSettings settings = settings_for(spec);
    settings.device = plan->device;
    const Plan *own = &plan->executor.plan;
    Engine *engine = device_engine_create(settings, own->steps, plan_steps(own));
    take_error(plan, &plan->device->error, error);
    return engine;
}

bool note_device_failure(ftb_plan *plan) {
    if (plan->device)
        take_error(plan, &plan->device->error, &plan->error);
    return plan->device && device_failed(plan->device);
}

/* The elements of one redistribution that stay with their rank, on a 1D process grid. */
static int64_t own_elements(Grid grid, int ranks) {
    int64_t rows = 0;
    for (int rank = 0; rank < ranks; rank++)
        rows += share_of(grid.n[Y], ranks, rank).count * share_of(grid.n[Z], ranks, rank).count;
    return rows * grid.n[X];
}

static void count_bus_bytes(ftb_info *info, const Spec *spec) {
    const Settings *given = &spec->given;
    Grid grid = callers_grid(&spec->axes, SPECTRUM);
    int64_t whole = grid_elements(grid) * info->element_bytes;
    int64_t kept = info->device_resident && info->passes == 2 ? own_elements(grid, spec->ranks) : 0;
    int64_t between = (info->passes - 1) * (whole - kept * info->element_bytes);
    bool ends_cross = has_own_arrays(given) ? !info->device_resident : !has_device_arrays(given);
    int64_t spectrum = ends_cross ? whole : 0;
    int64_t field = ends_cross && has_real_field(given) && !has_own_arrays(given)
                        ? grid_elements(spec->grid) * info->element_bytes / 2
                        : spectrum;
    info->bus_bytes[FORWARD][0] = between + (given->input_kernel ? 0 : field);
    info->bus_bytes[FORWARD][1] = between + spectrum;
    info->bus_bytes[INVERSE][0] = between + spectrum;
    info->bus_bytes[INVERSE][1] = between + field;
}

void describe_device(ftb_info *info, const Spec *spec) {
    DeviceLayout layout = settings_for(spec).layout;
    info->device = spec->given.device == OPENCL ? "opencl" : "cuda";
    info->engine = spec->given.device == OPENCL ? "vkfft" : "cufft";
    info->device_limit = spec->given.device_memory ? spec->device_bytes : 0;
    info->device_resident = layout.resident;
    info->device_chunks = layout.chunks;
    info->device_chunk_bytes = layout.chunk_bytes;
    info->device_bytes = layout.bytes;
    count_bus_bytes(info, spec);
}
