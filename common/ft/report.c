/* The printed report. Its labels are those of the NAS code, which users search their logs for. */
#include "build_info.h"
#include "ft/flags.h"
#include "ft/profile.h"
#include "runtime/allocate.h"
#include "runtime/statistics.h"
#include "runtime/status.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void line(const char *label, const char *format, ...) {
    printf(" %-15s = ", label);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
}

static const char *on_off(bool value) {
    return value ? "on" : "off";
}

static void print_variants(const Job *job, const ftb_info *info, bool ran) {
    if (info->planes)
        line("Chunks", "%" PRId64 " plane(s) each", info->planes);
    if (info->aggregate)
        line("Aggregation", "a node's ranks pool their messages, for up to one more array");
    if (ran && strcmp(info->algorithm, "partitioned") == 0)
        line("Partitions", "%s",
             info->parts_leave_early ? "leave when they are ready"
                                     : "are held back by this MPI until all are ready");
    if (info->pipeline)
        line("Pipeline", "two fields in flight, for one more array");
    line("Synchronisation", "%s", info->signals ? "signal" : "barrier");
    if (info->progress_thread)
        line("Progress", "by a thread%s",
             !ran             ? ""
             : job->spare_cpu ? ", with a CPU of its own"
                              : ", which shares a CPU");
}

static void print_bus(const char *label, ftb_bus_traffic bytes) {
    line(label, "%s to the devices and %s back, over all ranks", size_text(bytes.to_device).text,
         size_text(bytes.from_device).text);
}

static void print_device(const Request *request, const ftb_info *info, bool ran) {
    line("Device", "%s%s%s%s", info->device, ran ? ", " : "", info->device_name,
         info->device_is_cpu ? ", which is really a CPU" : "");
    line("Device memory", "%s a rank; the arrays %s%s", size_text(info->device_bytes).text,
         info->device_resident ? "stay there" : "pass through it",
         ran || info->device_limit ? "" : ", if that is free");
    line("Device chunks", "%" PRId64 " of up to %s in a pass", info->device_chunks,
         size_text(info->device_chunk_bytes).text);
    if (!ran)
        print_bus("Over the bus", planned_bus_bytes(request, info));
}

static void print_settings(const Job *job, const Request *request, const ftb_info *info,
                           const Fabric *fabric) {
    const int64_t *n = request->grid.n;
    line("Class", "%s%s", request->nas_class ? request->nas_class->name : "none",
         request_is_standard(request) ? "" : " (non-standard run)");
    line("Size", "%" PRId64 "x%" PRId64 "x%" PRId64, n[X], n[Y], n[Z]);
    line("Iterations", "%" PRId64, request->iterations);
    line("Total processes", "%d", ranks_of(info));
    line("Process grid", "%dx%d", info->process_rows, info->process_columns);
    line("Transport", "%s, network %s%s, %s", job->info.name, job->info.network,
         is_emulated(job, fabric) ? " (emulated)" : "", job->info.library);
    if (request->foreign) {
        line("Algorithm", "FFTW's own");
        return;
    }
    line("Algorithm", "%s, direct %s, overlap %s, window %" PRId64 ", poll %" PRId64,
         info->algorithm, on_off(info->direct), on_off(info->overlap), info->window, info->poll);
    print_variants(job, info, fabric != NULL);
    char width[32] = "";
    if (info->vector_width)
        snprintf(width, sizeof width, ", %d bits", info->vector_width);
    line("Engine", "%s%s, %s precision, %d thread(s)", info->engine, width, precision_name(info),
         info->threads);
    if (info->device)
        print_device(request, info, fabric != NULL);
    line("Messages", "%" PRId64 " of up to %s per rank and transform", info->messages,
         size_text(info->largest_message).text);
    if (info->messages_between_nodes > 0)
        line("Between nodes", "%" PRId64 " message(s) from the busiest rank in a transform",
             info->messages_between_nodes);
    line("Memory per rank", "%s", size_text(resident_bytes(request, info)).text);
}

static void print_share(const char *label, const char *axis, int64_t n, int parts) {
    line(label,
         "%" PRId64 " to %" PRId64 " of %" PRId64 " in %s; %" PRId64 " of %d parts are empty",
         share_of(n, parts, parts - 1).count, share_of(n, parts, 0).count, n, axis,
         max64(0, parts - n), parts);
}

/* What stops large runs, and is better learnt before the allocation starts. */
static void print_limits(const Job *job, int ranks, int64_t segment_bytes) {
    enum { UPC_THREADS = 1024, UPC_HEAP_GIB = 16 };
    RuntimeInfo info = job->info;
    line("Limits", "Linux only");
    if (strcmp(info.name, "upc") == 0) {
        bool over = ranks > UPC_THREADS || segment_bytes > UPC_HEAP_GIB * KIB * MIB;
        line("", "a default Berkeley UPC stops at %d threads and %d GB each%s", UPC_THREADS,
             UPC_HEAP_GIB, over ? "; this run needs one built with --enable-sptr-struct" : "");
        line("", "Berkeley UPC 2020.4 has no conduit for Slingshot-11");
    }
    if (strcmp(info.name, "upc") == 0 || strcmp(info.name, "gasnet") == 0)
        line("", "the ibv conduit pins at most 2/3 of a node's memory; see GASNET_PHYSMEM_MAX");
}

static void print_steps(const Request *request) {
    ftb_plan *outline = NULL;
    Error error = {0};
    if (!library_succeeded(
            ftb_plan_outline(&outline, request->grid.n, ranks_of(&request->info), request->options),
            request->options, &error))
        exit_alone(&error);
    int64_t bytes = ftb_print_plan(outline, NULL, 0) + 1;
    char *text = allocate(bytes, 1);
    ftb_print_plan(outline, text, bytes);
    printf("\n%s", text);
    free(text);
    ftb_destroy(outline);
}

void report_plan(const Job *job, const Request *request) {
    const ftb_info *info = &request->info;
    printf(" ftbench %s: plan\n\n", BUILD_VERSION);
    print_settings(job, request, info, NULL);
    if (request->foreign)
        return;
    print_share("Field planes", "z", request->grid.n[Z], info->process_columns);
    print_share("Spectrum planes", "y", request->grid.n[Y], info->process_columns);
    if (info->process_rows > 1) {
        print_share("Field rows", "y", request->grid.n[Y], info->process_rows);
        print_share("Spectrum width", "x", request->grid.n[X], info->process_rows);
    }
    SettingText setting = heap_setting_for(job->info.heap, info->shared_bytes);
    line("Launch with", "%s", setting.text[0] ? setting.text : "no special setting");
    print_limits(job, ranks_of(info), info->shared_bytes);
    print_steps(request);
}

static void print_phases(const Request *request, const Results *results) {
    printf("\n %-20s %10s %10s %10s\n", "Seconds over ranks", "min", "mean", "max");
    for (int phase = 0; phase < PHASES; phase++) {
        Spread spread = results->phases[phase];
        if ((phase != FTB_MIDDLE_PASS && phase != FTB_BUS) || spread.max > 0)
            printf(" %-20s %10.4f %10.4f %10.4f\n", phase_names[phase].label, spread.min,
                   spread.mean, spread.max);
    }
    printf("\n");
    if (!request->foreign) {
        line("As messages", "%s", size_text(results->bytes[ROUTE_MESSAGE]).text);
        line("Direct stores", "%s", size_text(results->bytes[ROUTE_DIRECT]).text);
        line("Own shares", "%s", size_text(results->bytes[ROUTE_OWN]).text);
    }
    if (request->info.device)
        print_bus("Over the bus", results->bus_bytes);
    line("Planning", "%.3f s, and %.3f s allocating, before the timed region",
         results->setup.info.plan_seconds, results->setup.info.allocate_seconds);
}

static void print_profile(const Request *request, const Results *results) {
    if (isnan(results->setup.copy_seconds))
        return;
    Profile profile = profile_of(request, results);
    for (const PassRate *pass = profile.passes; pass < profile.passes + profile.count; pass++)
        line(phase_names[pass->phase].label,
             "%.1f GB/s, %.0f%% of a copy; %.1f Gflop/s, %.0f%% of peak",
             1e-9 * pass->bytes_per_second, 100 * pass->memory_share, 1e-9 * pass->flops,
             100 * pass->arithmetic_share);
    line("Copies alone", "%.4f s, if each pass were only a copy; this run takes %.2f times that",
         profile.ceiling_seconds,
         median(results->seconds, results->repetitions) / profile.ceiling_seconds);
}

static void print_tuning(const Setup *setup) {
    Text flags = tuned_flags(&setup->info);
    line("Tuning", "%.1f s, before the timed region%s", setup->info.tune_seconds,
         setup->lean ? "; settings that need a third array did not fit" : "");
    line("Repeat with", "%s", flags.text);
    free(flags.text);
}

static void print_conditions(const Job *job, const Results *results) {
    SlowestRank slowest = results->slowest;
    if (job->size > 1 && isfinite(slowest.ratio))
        line("Slowest rank", "%d, on node %d; it computes %.2f times as long as the others' median",
             slowest.rank, job->node_of[slowest.rank], slowest.ratio);
    if (results->disturbance.cause) {
        Text text = disturbance_text(&results->disturbance);
        line("Disturbed", "%s", text.text);
        free(text.text);
    }
}

static void print_verdict(const Request *request, const Results *results) {
    Verdict verdict = results->verdict;
    double seconds = median(results->seconds, results->repetitions);
    printf("\n");
    if (results->repetitions > 1)
        line("Repetitions", "%" PRId64 ", from %.4f to %.4f s; the median follows",
             results->repetitions, quantile(results->seconds, results->repetitions, 0),
             quantile(results->seconds, results->repetitions, 1));
    line("Time in seconds", "%.4f", seconds);
    if (verdict.passed)
        line("Mop/s total", "%.2f", nas_mops(request->grid, request->iterations, seconds));
    line("Largest errors", "checksums %.1e, probes %.1e, whole field %.1e; limit %.0e",
         verdict.checksum_error, verdict.probe_error, verdict.field_error, results->tolerance);
    line("Verification", "%s", verdict.passed ? "SUCCESSFUL" : "UNSUCCESSFUL");
}

void report_run(const Job *job, const Request *request, const Results *results) {
    printf(" ftbench %s: NAS FT\n\n", BUILD_VERSION);
    for (int64_t i = 0; i < request->iterations; i++)
        printf(" T = %4" PRId64 "     Checksum = %21.12E %21.12E\n", i + 1,
               results->samples[i].checksum.re, results->samples[i].checksum.im);
    printf("\n");
    print_settings(job, request, &results->setup.info, &results->fabric);
    line("Nodes", "%d%s", job->nodes, job->oversubscribed ? " (oversubscribed)" : "");
    Text fabric = fabric_text(job, &results->fabric);
    line("Fabric", "%s", fabric.text);
    free(fabric.text);
    print_phases(request, results);
    if (request->info.tuned)
        print_tuning(&results->setup);
    print_profile(request, results);
    print_conditions(job, results);
    print_verdict(request, results);
}

void warn_of_damaged_wisdom(const char *path) {
    fprintf(stderr,
            "ftbench: warning: some wisdom in '%s' is damaged; planning afresh and replacing it\n",
            path);
}
