#include "landmarks.h"

#include <math.h>
#include <string.h>

int64_t half_peak_bytes(const Result *results, int count, const char *operation) {
    double peak = 0;
    for (int i = 0; i < count; i++)
        if (strcmp(results[i].operation, operation) == 0)
            peak = fmax(peak, results[i].median);
    for (int i = 0; i < count; i++)
        if (strcmp(results[i].operation, operation) == 0 && results[i].median >= peak / 2)
            return results[i].bytes;
    return 0;
}

/* The binary exchange is measured right after pairwise. */
int64_t crossover_bytes(const Result *results, int count) {
    int64_t pairwise_wins_from = 0;
    for (int i = count - 1; i > 0; i--) {
        if (strcmp(results[i].operation, "binary") != 0)
            continue;
        if (results[i].median < results[i - 1].median)
            return pairwise_wins_from;
        pairwise_wins_from = results[i].bytes;
    }
    return 0;
}
