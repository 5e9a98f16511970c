#include "predict/question.h"

#include "base/words.h"

#include <limits.h>

static const Option declared[] = {
#define OPTION(...) OPTION_ROW(Question, __VA_ARGS__)
#include "predict/options.def"
#undef OPTION
};

static bool read_words(Question *question, char *words, Error *error) {
    OptionTable table = {declared, COUNT_OF(declared), question};
    options_reset(table);
    for (char *value; (value = strsep(&words, " \n"));) {
        const char *name = strsep(&value, "=");
        const Option *option = option_find(table, name, strlen(name));
        if (*name && !(option && value))
            return fail(error, FTB_BAD_OPTION, "'%s' is no setting", name);
        if (*name && !option_store(table, option, value, name, error))
            return false;
    }
    return true;
}

bool question_read(Question *question, Plan *plan, char *words, Error *error) {
    if (!read_words(question, words, error))
        return false;
    Algorithm algorithm = 0;
    while (algorithm < ALGORITHMS &&
           !(question->algorithm && strcmp(algorithms[algorithm].name, question->algorithm) == 0))
        algorithm++;
    int64_t n[AXES];
    int64_t sides[2];
    if (algorithm == ALGORITHMS || !question->grid || !read_product(question->grid, AXES, n) ||
        !question->procs || !read_product(question->procs, 2, sides) ||
        sides[0] * sides[1] > INT_MAX)
        return fail(error, FTB_BAD_OPTION,
                    "the grid, procs or algorithm is missing or out of range");
    Geometry geometry = {.element = one_complex(PRECISION_DOUBLE),
                         .process_rows = (int)sides[0],
                         .process_columns = (int)sides[1]};
    for (int axis = 0; axis < AXES; axis++)
        geometry.lines[axis] = (Line){.length = n[axis], .modes = n[axis]};
    *plan = plan_create((PlanSettings){.geometry = geometry,
                                       .own_arrays = true,
                                       .algorithm = algorithm,
                                       .pad = question->aggregate ? 0 : AUTOMATIC_PAD,
                                       .aggregate = question->aggregate,
                                       .message_rows = question->batch
                                                           ? question->batch
                                                           : algorithms[algorithm].message_rows,
                                       .window = question->window,
                                       .chunk_units = question->planes,
                                       .pipeline = question->pipeline},
                        NULL);
    return true;
}
