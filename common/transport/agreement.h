/* Untimed collectives that keep ranks from diverging. They allocate nothing, so they cannot fail.
 */
#ifndef FTBENCH_AGREEMENT_H
#define FTBENCH_AGREEMENT_H

#include "transport/transport.h"

/* Whether no rank has an error. Else every rank gets that of the first that has one. */
bool agree(Transport *transport, Error *error);

/* Whether it holds on all ranks. */
bool holds_on_all(Transport *transport, bool holds_here);

void transport_barrier(Transport *transport);
double largest_of_all(Transport *transport, double value);

/* The index of the first value that is not the same on all ranks, or -1. */
enum { MOST_COMPARED = 64 };
int first_difference(Transport *transport, const int64_t *values, int count);

/* Merges 8-byte words that are zero on all ranks but one. */
void merge_words(Transport *transport, void *words, int64_t count);

#endif
