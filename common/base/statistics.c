#include "base/statistics.h"

#include "base/integers.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static int ascending(const void *a, const void *b) {
    double first = *(const double *)a;
    double second = *(const double *)b;
    return (first > second) - (first < second);
}

static double *sorted_copy(const double *samples, int64_t count) {
    double *sorted = allocate(count, sizeof *sorted);
    memcpy(sorted, samples, (size_t)count * sizeof *sorted);
    qsort(sorted, (size_t)count, sizeof *sorted, ascending);
    return sorted;
}

double quantile(const double *samples, int64_t count, double fraction) {
    double *sorted = sorted_copy(samples, count);
    double position = fraction * (double)(count - 1);
    int64_t below = (int64_t)position;
    double low = sorted[below];
    double high = sorted[min64(below + 1, count - 1)];
    free(sorted);
    return low + (position - (double)below) * (high - low);
}
