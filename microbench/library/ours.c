#include "contender.h"

#include "runtime/allocate.h"

#include <ftbench_mpi.h>
#include <ftbench_rma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Contender contender;
    const Problem *problem;
    ftb_plan *plan;
} Ours;

static int64_t bytes_so_far(const Ours *ours) {
    int64_t bytes = 0;
    for (int rank = 0; rank < ours->problem->ranks; rank++)
        bytes += rank == ours->problem->rank ? 0 : ftb_traffic_to(ours->plan, rank).bytes;
    return bytes;
}

static void forward(Contender *contender) {
    const Ours *ours = (Ours *)contender;
    contender->bytes_sent = -bytes_so_far(ours);
    ftb_forward(ours->plan, ours->problem->field, ours->problem->spectrum);
}

static void backward(Contender *contender) {
    const Ours *ours = (Ours *)contender;
    ftb_backward(ours->plan, ours->problem->spectrum, ours->problem->field);
    contender->bytes_sent += bytes_so_far(ours);
}

static void destroy(Contender *contender) {
    ftb_destroy(((Ours *)contender)->plan);
    free(contender);
}

/* Returns whether they ask for the transport rma. */
static bool apply(const char *settings, ftb_options *options) {
    bool one_sided = false;
    char copy[256];
    snprintf(copy, sizeof copy, "%s", settings);
    for (char *rest = copy, *value; (value = strsep(&rest, ","));) {
        const char *name = strsep(&value, "=");
        if (value && strcmp(name, "transport") == 0 && strcmp(value, "rma") == 0)
            one_sided = true;
        else if (*name)
            ftb_options_set(options, name, value ? value : "");
    }
    return one_sided;
}

Contender *ftbench_contender(const Problem *problem, const char *settings, Error *error) {
    ftb_options *options = ftb_options_create(FTB_VERSION);
    ftb_options_set(options, "type", problem->real ? "real" : "complex");
    ftb_options_set(options, "order", problem->arrangement == NATURAL ? "natural" : "transposed");
    ftb_box boxes[] = {box_for(problem, false), box_for(problem, true)};
    const char *kind = kind_word(problem->kind);
    char text[32];
    snprintf(text, sizeof text, "%s,%s,%s", kind, kind,
             dimensions_of(problem) == 3 ? kind : "none");
    ftb_options_set(options, "kinds", text);
    snprintf(text, sizeof text, "%d", problem->components);
    ftb_options_set(options, "components", text);
    snprintf(text, sizeof text, "%d", problem->threads);
    ftb_options_set(options, "threads", text);
    if (problem->arrangement == BRICKS || problem->kind == UNTOUCHED)
        ftb_options_set_boxes(options, &boxes[0], &boxes[1]);
    ftb_plan *plan = NULL;
    ftb_status status = (apply(settings, options) ? ftb_plan_rma : ftb_plan_mpi)(
        &plan, MPI_COMM_WORLD, problem->grid.n, options);
    if (status != FTB_OK)
        fail(error, status, "%s", ftb_options_error(options));
    ftb_options_destroy(options);
    if (!plan)
        return NULL;
    Ours *ours = allocate(1, sizeof *ours);
    *ours = (Ours){{forward, backward, destroy, ftb_field_box(plan)}, problem, plan};
    ours->contender.mode_0 = problem->rank == 0 ? problem->spectrum : NULL;
    const ftb_info *info = ftb_plan_info(plan);
    snprintf(ours->contender.setting, sizeof ours->contender.setting, "%s",
             settings + (*settings == ','));
    if (info->vector_width)
        snprintf(ours->contender.vectors, sizeof ours->contender.vectors, "%d bits",
                 info->vector_width);
    else
        snprintf(ours->contender.vectors, sizeof ours->contender.vectors, "%s", info->fft_library);
    return &ours->contender;
}
