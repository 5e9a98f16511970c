#include "job/record.h"
#include "base/statistics.h"
#include "engine/wisdom.h"
#include "ft/limits.h"
#include "ft/tuner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const PhaseName phase_names[PHASES] = {
    {"first_pass", "First pass"}, {"middle_pass", "Middle pass"},
    {"last_pass", "Last pass"},   {"start", "Starting messages"},
    {"poll", "Polling"},          {"wait", "Waiting"},
    {"checksum", "Checksums"},
};

static void add_integers(Text *json, const char *key, const int64_t *values, int count) {
    json_open(json, key, '[');
    for (int i = 0; i < count; i++)
        json_integer(json, NULL, values[i]);
    json_close(json, ']');
}

static void add_settings(Text *json, const Request *request, const Plan *plan, Variant variant) {
    SendSettings send = variant.send;
    const PlanSettings *settings = &plan->settings;
    json_string(json, "algorithm", algorithm_name(settings->algorithm));
    json_string(json, "class", request->nas_class ? request->nas_class->name : NULL);
    add_integers(json, "grid", request->grid.n, AXES);
    json_integer(json, "iterations", request->iterations);
    json_bool(json, "standard", request_is_standard(request));
    json_bool(json, "direct", send.direct);
    json_bool(json, "overlap", send.overlap);
    json_number(json, "pad",
                settings->layout.pad == AUTOMATIC_PAD ? NAN : (double)settings->layout.pad);
    json_number(json, "batch",
                settings->layout.batch == WHOLE_SHARE ? NAN : (double)settings->layout.batch);
    add_integers(json, "procs", (int64_t[]){settings->process_rows, settings->process_columns}, 2);
    json_integer(json, "imbalance", request->imbalance);
    json_bool(json, "scratch", request->scratch != NULL);
    json_bool(json, "traced", request->trace != NULL);
    json_bool(json, "stream", send.stream);
    json_bool(json, "tuned", request->algorithm == AUTOMATIC_ALGORITHM);
    json_string(json, "engine", variant.engine.kind == ENGINE_FFTW ? "fftw" : "vector");
    json_number(json, "vector_width",
                variant.engine.vector_bits ? (double)variant.engine.vector_bits : NAN);
    json_string(json, "precision", precision_name(request));
    json_integer(json, "threads", request->threads);
    json_integer(json, "poll", send.poll);
    json_integer(json, "window", settings->window);
    json_number(json, "node_size", request->node_size ? (double)request->node_size : NAN);
}

static void add_plan(Text *json, const Request *request, Variant variant) {
    Plan plan = plan_create(variant.plan, 0);
    add_settings(json, request, &plan, variant);
    if (request->foreign) {
        json_null(json, "messages");
        json_null(json, "memory_bytes");
        json_null(json, "segment_bytes");
        return;
    }
    MessageSummary messages = plan_messages(&plan, FORWARD);
    json_open(json, "messages", '{');
    json_integer(json, "count", messages.count);
    json_integer(json, "max_bytes", messages.max_bytes);
    json_close(json, '}');
    Footprint footprint = footprint_of(request, variant);
    json_integer(json, "memory_bytes", footprint.memory_bytes);
    json_integer(json, "segment_bytes", footprint.segment_bytes);
}

void record_plan(Text *json, const Job *job, const Request *request, Variant variant) {
    record_begin(json, job, "plan", variant.plan.process_rows * variant.plan.process_columns, NULL);
    add_plan(json, request, variant);
    char setting[128];
    transport_launcher_setting(footprint_of(request, variant).segment_bytes, setting,
                               sizeof setting);
    json_string(json, "launcher_setting", setting);
    record_end(json, job, fftw_library_version());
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
    json_number(json, "plan_seconds", results->setup.plan_seconds);
    json_number(json, "allocate_seconds", results->setup.allocate_seconds);
    json_open(json, "phases", '{');
    for (int phase = 0; phase < PHASES; phase++) {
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

static void add_tuning(Text *json, const Request *request, const Setup *setup) {
    if (request->algorithm != AUTOMATIC_ALGORITHM)
        return;
    Text flags = variant_flags(setup->variant);
    json_string(json, "tuned_flags", flags.text);
    const struct {
        const char *name;
        int64_t value;
    } settings[] = {{"pad", request->pad},
                    {"poll", request->poll},
                    {"window", request->window},
                    {"batch", request->batch},
                    {"process_rows", request->process_rows},
                    {"stream", request->stream}};
    json_open(json, "tune_given", '{');
    for (int i = 0; i < COUNT_OF(settings); i++)
        if (settings[i].value != UNSET)
            json_integer(json, settings[i].name, settings[i].value);
    json_close(json, '}');
    json_integer(json, "tune_budget", request->tune_seconds);
    json_number(json, "tune_seconds", setup->tune_seconds);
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
    add_plan(json, request, results->setup.variant);
    add_verification(json, request, results);
    add_timing(json, request, results);
    if (request->trace) /* its name alone, as records get published */
        json_string(json, "trace", basename(request->trace));
    add_profile(json, request, results);
    add_tuning(json, request, &results->setup);
    add_bytes(json, request, results);
    json_integer(json, "peak_rss_bytes", results->peak_rss_bytes);
    json_integer(json, "huge_page_bytes", results->huge_page_bytes);
    record_end(json, job, fftw_library_version());
}
