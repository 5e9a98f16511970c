#include "base/order.h"

#include "base/integers.h"

#include <stdlib.h>

static int ascending(const void *a, const void *b) {
    double first = *(const double *)a;
    double second = *(const double *)b;
    return (first > second) - (first < second);
}

void sort_ascending(double *samples, int64_t count) {
    qsort(samples, (size_t)count, sizeof *samples, ascending);
}

double quantile_of_sorted(const double *sorted, int64_t count, double fraction) {
    double position = fraction * (double)(count - 1);
    int64_t below = (int64_t)position;
    double high = sorted[min64(below + 1, count - 1)];
    return sorted[below] + (position - (double)below) * (high - sorted[below]);
}
