/* The FT run that the model or the simulator asks about. */
#ifndef FTBENCH_QUESTION_H
#define FTBENCH_QUESTION_H

#include "base/option.h"
#include "plan/plan.h"

typedef struct {
#define OPTION OPTION_FIELD
#include "predict/options.def"
#undef OPTION
} Question;

/* From words "name=value" with spaces between them, which it cuts up and points into. */
bool question_read(Question *question, Plan *plan, char *words, Error *error);

#endif
