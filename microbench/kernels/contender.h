/* A library under test: it transforms the rows or the columns of planes, in place. */
#ifndef FTBENCH_CONTENDER_H
#define FTBENCH_CONTENDER_H

#include "geometry/element.h"

#include <stdbool.h>
#include <stdint.h>

/* `count` FFTs of `length` in each of `planes` planes, which follow each other. */
typedef struct {
    int64_t length, count, planes;
    bool columns;
    Precision precision;
    int64_t pitch; /* bytes from row to row */
    char *data;
} Workload;

static inline int64_t rows_of(const Workload *work) {
    return work->columns ? work->length : work->count;
}

static inline char *plane_of(const Workload *work, int64_t plane) {
    return work->data + plane * rows_of(work) * work->pitch;
}

typedef struct Contender Contender;
struct Contender {
    void (*run)(Contender *contender); /* over all planes */
    void (*destroy)(Contender *contender);
};

/* Each is NULL if it was not built, or cannot do the work, which must outlast it. */
Contender *vector_contender(const Workload *work, int bits);
Contender *fftw_contender(const Workload *work);
Contender *mkl_contender(const Workload *work);

#endif
