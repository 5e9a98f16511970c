#include "runtime/record.h"
#include "base/integers.h"
#include "ft/flags.h"
#include "ft/profile.h"
#include "runtime/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const PhaseName phase_names[PHASES] = {
    {"first_pass", "First pass"},
    {"middle_pass", "Middle pass"},
    {"last_pass", "Last pass"},
    {"start", "Starting messages"},
    {"poll", "Polling"},
    {"wait", "Waiting"},
    {"bus", "Bus"},
    {"checksum", "Checksums"},
};

static void add_integers(Text *json, const char *key, const int64_t *values, int count) {
    json_open(json, key, '[');
    for (int i = 0; i < count; i++)
        json_integer(json, NULL, values[i]);
    json_close(json, ']');
}

static double zero_as_null(int64_t value) {
    return value ? (double)value : NAN;
}

static void add_settings(Text *json, const Request *request, const ftb_info *info) {
    json_string(json, "algorithm", info->algorithm);
    json_string(json, "class", request->nas_class ? request->nas_class->name : NULL);
    add_integers(json, "grid", request->grid.n, AXES);
    json_integer(json, "iterations", request->iterations);
    json_bool(json, "standard", request_is_standard(request));
    json_bool(json, "direct", info->direct);
    json_bool(json, "aggregate", info->aggregate);
    json_bool(json, "overlap", info->overlap);
    json_bool(json, "pipeline", info->pipeline);
    json_string(json, "sync", info->signals ? "signal" : "barrier");
    json_string(json, "progress", info->progress_thread ? "thread" : "poll");
    json_number(json, "planes", zero_as_null(info->planes));
    json_number(json, "pad", info->pad < 0 ? NAN : (double)info->pad);
    json_number(json, "batch", zero_as_null(info->batch));
    add_integers(json, "procs", (int64_t[]){info->process_rows, info->process_columns}, 2);
    json_integer(json, "imbalance", request->given.imbalance);
    json_bool(json, "scratch", request->given.scratch != NULL);
    json_bool(json, "traced", request->given.trace != NULL);
    json_bool(json, "stream", info->stream);
    json_bool(json, "tuned", info->tuned);
    json_string(json, "engine", info->engine);
    json_number(json, "vector_width", zero_as_null(info->vector_width));
    json_string(json, "precision", precision_name(info));
    json_integer(json, "threads", info->threads);
    json_integer(json, "poll", info->poll);
    json_integer(json, "window", info->window);
    json_number(json, "node_size", zero_as_null(info->node_size));
}

static void add_bus_bytes(Text *json, const char *key, ftb_bus_traffic bytes) {
    json_open(json, key, '{');
    json_integer(json, "to_device", bytes.to_device);
    json_integer(json, "from_device", bytes.from_device);
    json_close(json, '}');
}

static void add_device(Text *json, const Request *request, const ftb_info *info) {
    json_string(json, "device", info->device);
    if (!info->device)
        return;
    json_number(json, "device_memory", zero_as_null(info->device_limit));
    json_string(json, "device_index", ftb_options_get(request->options, "device_index"));
    json_open(json, "device_plan", '{');
    json_bool(json, "resident", info->device_resident);
    json_integer(json, "chunks", info->device_chunks);
    json_integer(json, "chunk_bytes", info->device_chunk_bytes);
    json_integer(json, "memory_bytes", info->device_bytes);
    add_bus_bytes(json, "bus_bytes", planned_bus_bytes(request, info));
    json_close(json, '}');
}

static void add_plan(Text *json, const Request *request, const ftb_info *info) {
    add_settings(json, request, info);
    add_device(json, request, info);
    if (request->foreign) {
        json_null(json, "messages");
        json_null(json, "memory_bytes");
        json_null(json, "segment_bytes");
        return;
    }
    json_open(json, "messages", '{');
    json_integer(json, "count", info->messages);
    json_integer(json, "max_bytes", info->largest_message);
    json_number(json, "between_nodes",
                info->messages_between_nodes < 0 ? NAN : (double)info->messages_between_nodes);
    json_close(json, '}');
    json_integer(json, "memory_bytes", resident_bytes(request, info));
    json_integer(json, "segment_bytes", info->shared_bytes);
}

void record_plan(Text *json, const Job *job, const Request *request) {
    const ftb_info *info = &request->info;
    record_begin(json, job, "plan", ranks_of(info), NULL);
    add_plan(json, request, info);
    json_bool(json, "has_partitioned", job->info.has_partitioned);
    json_string(json, "launcher_setting",
                heap_setting_for(job->info.heap, info->shared_bytes).text);
    record_end(json, job, info->fft_library);
}

static void add_verification(Text *json, const Request *request, const Results *results) {
    json_string(json, "verification", results->verdict.passed ? "passed" : "failed");
    json_number(json, "tolerance", results->tolerance);
    json_open(json, "errors", '{');
    json_number(json, "checksums", results->verdict.checksum_error);
    json_number(json, "probes", results->verdict.probe_error);
    json_number(json, "field", results->verdict.field_error);
    json_close(json, '}');
    json_open(json, "checksums", '[');
    for (int64_t i = 0; i < request->iterations; i++) {
        Complex checksum = results->samples[i].checksum;
        json_numbers(json, NULL, (double[]){checksum.re, checksum.im}, 2);
    }
    json_close(json, ']');
}

static void add_timing(Text *json, const Request *request, const Results *results) {
    double seconds = median(results->seconds, results->repetitions);
    json_numbers(json, "seconds", results->seconds, results->repetitions);
    json_number(json, "mops",
                results->verdict.passed ? nas_mops(request->grid, request->iterations, seconds)
                                        : NAN);
    json_number(json, "plan_seconds", results->setup.info.plan_seconds);
    json_number(json, "allocate_seconds", results->setup.info.allocate_seconds);
    json_open(json, "phases", '{');
    for (int phase = 0; phase < PHASES; phase++) {
        if (phase == FTB_BUS && !request->info.device)
            continue;
        json_open(json, phase_names[phase].key, '{');
        json_number(json, "min", results->phases[phase].min);
        json_number(json, "mean", results->phases[phase].mean);
        json_number(json, "max", results->phases[phase].max);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void add_profile(Text *json, const Request *request, const Results *results) {
    if (isnan(results->setup.copy_seconds))
        return;
    Profile profile = profile_of(request, results);
    json_open(json, "profile", '{');
    json_number(json, "ceiling_seconds", profile.ceiling_seconds);
    json_number(json, "peak_flops", results->setup.peak_flops);
    for (const PassRate *pass = profile.passes; pass < profile.passes + profile.count; pass++) {
        json_open(json, phase_names[pass->phase].key, '{');
        json_number(json, "memory_share", pass->memory_share);
        json_number(json, "arithmetic_share", pass->arithmetic_share);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void add_slowest(Text *json, const Job *job, SlowestRank slowest) {
    json_open(json, "slowest_rank", '{');
    json_integer(json, "rank", slowest.rank);
    json_integer(json, "node", job->node_of[slowest.rank]);
    json_number(json, "ratio", slowest.ratio);
    json_close(json, '}');
}

static void add_sharing(Text *json, const Request *request, const Results *results) {
    json_open(json, "room", '{');
    json_integer(json, "memory_bytes", results->room.memory_bytes);
    json_integer(json, "shared_bytes", results->room.shared_bytes);
    json_close(json, '}');
    if (!request->seat.jobs)
        return;
    json_open(json, "turns", '{');
    json_string(json, "group", request->seat.group);
    json_integer(json, "place", request->seat.place + 1);
    json_integer(json, "jobs", request->seat.jobs);
    json_integer(json, "count", results->turns.count);
    json_integer(json, "repeated", results->turns.repeated);
    json_number(json, "cpu_share_asleep", results->turns.cpu_share_asleep);
    json_close(json, '}');
}

/* What the user fixed, and the tuner therefore left alone. */
static void add_tune_given(Text *json, const Request *request) {
    static const char *const numbers[] = {"pad", "poll", "window", "batch", "planes"};
    json_open(json, "tune_given", '{');
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        const char *given = ftb_options_get(request->options, numbers[i]);
        if (given)
            json_integer(json, numbers[i], strtoll(given, NULL, 10));
    }
    if (ftb_options_get(request->options, "procs"))
        json_integer(json, "process_rows", request->info.process_rows);
    if (ftb_options_get(request->options, "aggregate"))
        json_bool(json, "aggregate", request->info.aggregate);
    if (ftb_options_get(request->options, "stream"))
        json_integer(json, "stream", request->info.stream);
    json_close(json, '}');
}

static void add_tuning(Text *json, const Request *request, const ftb_info *info) {
    if (!info->tuned)
        return;
    Text flags = tuned_flags(info);
    json_string(json, "tuned_flags", flags.text);
    add_tune_given(json, request);
    json_integer(json, "tune_budget", info->tune_budget);
    json_number(json, "tune_seconds", info->tune_seconds);
    free(flags.text);
}

static void add_bytes(Text *json, const Request *request, const Results *results) {
    if (request->foreign) {
        json_null(json, "bytes");
        json_null(json, "bytes_between_nodes");
        return;
    }
    json_open(json, "bytes", '{');
    json_integer(json, "messages", results->bytes[ROUTE_MESSAGE]);
    json_integer(json, "direct", results->bytes[ROUTE_DIRECT]);
    json_integer(json, "own", results->bytes[ROUTE_OWN]);
    json_close(json, '}');
    json_integer(json, "bytes_between_nodes", results->bytes_between_nodes);
}

void record_run(Text *json, const Job *job, const Request *request, const Results *results) {
    record_begin(json, job, "ft", job->size, &results->fabric);
    add_plan(json, request, &results->setup.info);
    if (request->info.progress_thread)
        json_bool(json, "progress_cpu", job->spare_cpu);
    else
        json_null(json, "progress_cpu");
    if (request->info.device) {
        json_string(json, "device_name", results->setup.info.device_name);
        json_bool(json, "device_is_cpu", results->setup.info.device_is_cpu);
        add_bus_bytes(json, "bus_bytes", results->bus_bytes);
    }
    if (strcmp(request->info.algorithm, "partitioned") == 0)
        json_bool(json, "parts_leave_early", results->setup.info.parts_leave_early);
    add_verification(json, request, results);
    add_timing(json, request, results);
    if (request->given.trace) /* its name alone, as records get published */
        json_string(json, "trace", basename(request->given.trace));
    add_profile(json, request, results);
    add_slowest(json, job, results->slowest);
    disturbance_record(json, &results->disturbance);
    add_sharing(json, request, results);
    add_tuning(json, request, &results->setup.info);
    add_bytes(json, request, results);
    json_integer(json, "peak_rss_bytes", results->peak_rss_bytes);
    json_integer(json, "huge_page_bytes", results->huge_page_bytes);
    record_end(json, job, results->setup.info.fft_library);
}
