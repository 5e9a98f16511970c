/* What a point of a grid holds. */
#ifndef FTBENCH_ELEMENT_H
#define FTBENCH_ELEMENT_H

#include <stdbool.h>

typedef enum { PRECISION_SINGLE, PRECISION_DOUBLE } Precision;

typedef struct {
    Precision precision;
    bool is_complex;
} Element;

static inline int real_bytes(Precision precision) {
    return precision == PRECISION_DOUBLE ? sizeof(double) : sizeof(float);
}

static inline int complex_bytes(Precision precision) {
    return 2 * real_bytes(precision);
}

static inline int element_bytes(Element element) {
    return element.is_complex ? complex_bytes(element.precision) : real_bytes(element.precision);
}

#endif
