#include "output.h"

#include "landmarks.h"
#include "runtime/record.h"

#include <math.h>

static int pairs_in(const Bench *bench, Test test) {
    return test == FLOOD && bench->request->given.all_pairs ? bench->pairing.pairs : 1;
}

static double messages_per_second(const Result *result) {
    return 1e6 * result->median / (double)result->bytes;
}

void print_heading(const Bench *bench, Test test) {
    RuntimeInfo info = bench->job->info;
    printf("\n%s: %s, network %s%s, ", test_kinds[test].name, info.name, info.network,
           is_emulated(bench->job, NULL) ? " (emulated)" : "");
    if (test_kinds[test].needs_pair)
        printf("%d pair(s) %s%s", pairs_in(bench, test),
               bench->across_nodes ? "across nodes" : "within a node",
               test == FLOOD && bench->request->given.both_ways ? ", both ways" : "");
    else
        printf("%d ranks on %d node(s)", bench->job->size, bench->job->nodes);
    if (test == BUS)
        printf(", %s%s", bench->device->name,
               bench->device->is_cpu ? ", which is really a CPU" : "");
    printf("%s\n%-19s %10s %11s %-5s %23s %11s%s\n",
           test == LOAD ? "; MB/s is what one node sends, in 10^6 bytes a second"
           : test == FLOOD || is_local(test) ? "; MB/s is 10^6 bytes a second"
                                             : "",
           "operation", "bytes", "median", "unit", "95% interval", "worst 1%",
           test == FLOOD ? "  messages/s" : "");
}

void print_result(Test test, const Result *result) {
    printf("%-19s %10lld ", result->operation, (long long)result->bytes);
    if (result->verified)
        printf("%11.5g %-5s %11.5g %11.5g %11.5g", result->median, result->unit, result->ci95.low,
               result->ci95.high, result->tail);
    else
        printf("WRONG PAYLOAD");
    if (result->verified && test == FLOOD)
        printf(" %11.4g", messages_per_second(result));
    printf("\n");
    fflush(stdout);
}

void print_landmarks(Test test, const Result *results, int count) {
    for (int i = 0; test == FLOOD && i < count && results[i].bytes == results[0].bytes; i++)
        printf("%s reaches half of its peak at %s\n", results[i].operation,
               size_text(half_peak_bytes(results, count, results[i].operation)).text);
    int64_t crossover = test == ALLTOALL ? crossover_bytes(results, count) : 0;
    if (crossover)
        printf("pairwise overtakes the binary exchange at %s\n", size_text(crossover).text);
    else if (test == ALLTOALL)
        printf("pairwise and the binary exchange do not cross over in these sizes\n");
}

static void add_setup(Text *json, const Bench *bench, Test test, const Result *result) {
    json_integer(json, "depth", result->depth);
    if (test_kinds[test].needs_pair) {
        json_string(json, "pair", bench->across_nodes ? "inter" : "intra");
        json_bool(json, "same_node", !bench->across_nodes);
        json_integer(json, "pairs", pairs_in(bench, test));
        json_bool(json, "both_ways", test == FLOOD && bench->request->given.both_ways);
    }
    if (test == BUS) {
        json_string(json, "device", bench->request->given.device == OPENCL ? "opencl" : "cuda");
        json_string(json, "device_index", bench->request->given.device_index);
        json_string(json, "device_name", bench->device->name);
        json_bool(json, "device_is_cpu", bench->device->is_cpu);
    }
    json_open(json, "asked", '{');
    json_number(json, "depth",
                bench->request->given.depth == UNSET ? NAN : (double)bench->request->given.depth);
    json_string(json, "buffers", bench->request->given.buffers == ROTATE ? "rotate" : "reuse");
    json_close(json, '}');
    json_open(json, "buffers", '{');
    json_string(json, "use",
                bench->request->given.buffers == ROTATE && result->depth > 1 ? "rotate" : "reuse");
    json_integer(json, "alignment", test == ALLTOALL ? 1 : 64);
    json_string(json, "first_touch", "owner");
    json_close(json, '}');
}

static void add_figures(Text *json, const Bench *bench, const Result *result) {
    double unless_wrong = result->verified ? 1 : NAN;
    json_string(json, "verification", result->verified ? "passed" : "failed");
    json_string(json, "unit", result->unit);
    json_number(json, "median", result->median * unless_wrong);
    json_numbers(json, "ci95",
                 (double[]){result->ci95.low * unless_wrong, result->ci95.high * unless_wrong}, 2);
    json_number(json, "tail", result->tail * unless_wrong);
    json_integer(json, "samples", result->samples);
    json_integer(json, "repeats", result->repeats);
    json_number(json, "timer_seconds", bench->timer_seconds);
}

void record_results(Text *json, const Bench *bench, Test test, const Result *results, int count) {
    for (const Result *result = results; result < results + count; result++) {
        record_begin(json, bench->job, "net", bench->job->size,
                     is_local(test) ? NULL : &bench->fabric);
        json_string(json, "test", test_kinds[test].name);
        json_string(json, "operation", result->operation);
        json_integer(json, "bytes", result->bytes);
        add_setup(json, bench, test, result);
        add_figures(json, bench, result);
        if (test == FLOOD && result->verified) {
            json_number(json, "messages_per_second", messages_per_second(result));
            json_integer(json, "half_peak_bytes",
                         half_peak_bytes(results, count, result->operation));
        }
        if (test == ALLTOALL) {
            int64_t crossover = crossover_bytes(results, count);
            json_number(json, "crossover_bytes", crossover ? (double)crossover : NAN);
        }
        disturbance_record(json, &bench->disturbance);
        record_end(json, bench->job, NULL);
    }
}
