#include "runtime/statistics.h"

#include "base/order.h"
#include "runtime/allocate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double *sorted_copy(const double *samples, int64_t count) {
    double *sorted = allocate(count, sizeof *sorted);
    memcpy(sorted, samples, (size_t)count * sizeof *sorted);
    sort_ascending(sorted, count);
    return sorted;
}

double quantile(const double *samples, int64_t count, double fraction) {
    double *sorted = sorted_copy(samples, count);
    double value = quantile_of_sorted(sorted, count, fraction);
    free(sorted);
    return value;
}

/* The number of samples below the median is binomial: drop as many from each end as 2.5% allows. */
Interval median_interval(const double *samples, int64_t count) {
    double n = (double)count;
    double log_term = -n * log(2);
    double tail = exp(log_term);
    int64_t dropped = -1;
    while (tail <= 0.025) {
        dropped++;
        log_term += log((n - (double)dropped) / (double)(dropped + 1));
        tail += exp(log_term);
    }
    if (dropped < 0)
        return (Interval){NAN, NAN};
    double *sorted = sorted_copy(samples, count);
    Interval interval = {sorted[dropped], sorted[count - 1 - dropped]};
    free(sorted);
    return interval;
}
