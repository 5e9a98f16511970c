/* Tables and records of one test's results. Rank 0 calls these. */
#ifndef FTBENCH_OUTPUT_H
#define FTBENCH_OUTPUT_H

#include "bench.h"
#include "runtime/text.h"

void print_heading(const Bench *bench, Test test);
void print_result(Test test, const Result *result);
void print_landmarks(Test test, const Result *results, int count);
void record_results(Text *json, const Bench *bench, Test test, const Result *results, int count);

#endif
