#include "ft/trace.h"

#include "base/integers.h"
#include "ft/results.h"
#include "machine/files.h"
#include "runtime/allocate.h"
#include "runtime/text.h"

#include <stdio.h>
#include <stdlib.h>

/* About 20 MB of JSON. */
enum { MOST_SPANS = 200000, FEWEST_SPANS_PER_RANK = 16 };

void trace_enable(const Job *job, Meter *meter) {
    meter->span_capacity = max64(FEWEST_SPANS_PER_RANK, MOST_SPANS / job->size);
    meter->spans = allocate(meter->span_capacity, sizeof(Span));
}

static void add_rank(Text *json, int rank, const Span *spans, int64_t count) {
    static const char *const categories[PHASES] = {"compute", "compute", "compute", "send",
                                                   "poll",    "wait",    "bus",     "wait"};
    text_add(json,
             "%s{\"ph\":\"M\",\"pid\":%d,\"tid\":0,\"name\":\"process_name\",\"args\":{\"name\":"
             "\"rank %d\"}}",
             rank ? ",\n" : "", rank, rank);
    /* Whole nanoseconds, so that rounding cannot make neighbours overlap. */
    int64_t start = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t end = (int64_t)(1e9 * spans[i].end);
        text_add(json,
                 ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":0,\"name\":\"%s\",\"cat\":\"%s\",\"ts\":%.3f,"
                 "\"dur\":%.3f}",
                 rank, phase_names[spans[i].phase].key, categories[spans[i].phase],
                 1e-3 * (double)start, 1e-3 * (double)(end - start));
        start = end;
    }
}

void trace_write(const Job *job, const Meter *meter, const char *path) {
    int64_t capacity = meter->span_capacity;
    bool whole = job_all(job, meter->span_count < capacity);
    int64_t *counts = job_gather(job, &meter->span_count, sizeof meter->span_count);
    int64_t *starts = allocate(job->size + 1, sizeof *starts);
    for (int rank = 0; rank < job->size; rank++)
        starts[rank + 1] = starts[rank] + counts[rank];
    int64_t unit = sizeof(Span);
    Span *spans = job_merge(job, starts[job->size] * unit, meter->spans, starts[job->rank] * unit,
                            meter->span_count * unit);
    Error error = {0};
    if (job->rank == 0) {
        Text json = {0};
        text_add(&json, "{\"otherData\":{\"truncated\":%s},\"traceEvents\":[\n",
                 whole ? "false" : "true");
        for (int rank = 0; rank < job->size; rank++)
            add_rank(&json, rank, spans + starts[rank], counts[rank]);
        text_add(&json, "]}\n");
        replace_file(path, json.text, json.length, &error);
        free(json.text);
        if (!whole)
            fprintf(stderr,
                    "ftbench: note: the trace is full, and holds only the start of the run\n");
    }
    free(counts);
    free(starts);
    free(spans);
    job_require(job, &error);
}
