/* What a point of a grid holds: one or more values side by side, which are transformed alike. */
#ifndef FTBENCH_ELEMENT_H
#define FTBENCH_ELEMENT_H

#include <stdbool.h>

typedef enum { PRECISION_SINGLE, PRECISION_DOUBLE } Precision;

typedef struct {
    Precision precision;
    bool is_complex;
    int components;
} Element;

static inline int real_bytes(Precision precision) {
    return precision == PRECISION_DOUBLE ? sizeof(double) : sizeof(float);
}

static inline int complex_bytes(Precision precision) {
    return 2 * real_bytes(precision);
}

static inline int reals_in_value(Element element) {
    return element.is_complex ? 2 : 1;
}

static inline int value_bytes(Element element) {
    return reals_in_value(element) * real_bytes(element.precision);
}

static inline int element_bytes(Element element) {
    return element.components * value_bytes(element);
}

static inline Element one_complex(Precision precision) {
    return (Element){precision, .is_complex = true, .components = 1};
}

#endif
