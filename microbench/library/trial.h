/* Times and checks pairs of transforms. Both calls are collective. */
#ifndef FTBENCH_TRIAL_H
#define FTBENCH_TRIAL_H

#include "contender.h"

/* The relative error of one pair: of its mode 0, and of the field that comes back. */
double error_of_pair(const Problem *problem, Contender *contender);

/* The median over enough pairs to be steady, each timed on the slowest rank. */
double seconds_of_pair(const Problem *problem, Contender *contender);

#endif
