/* library-TRANSPORT errors | crowded | lifetimes WARM_UP PLANS | pending OPTIONS... |
 *                   transform FOLDER CASE... */
#include "checks.h"

#include "base/integers.h"
#include "runtime/allocate.h"

#include <string.h>

ftb_options *options_from(const char *list) {
    ftb_options *options = ftb_options_create(FTB_VERSION);
    char copy[512];
    snprintf(copy, sizeof copy, "%s", list);
    for (char *rest = copy, *value; (value = strsep(&rest, ","));) {
        const char *name = strsep(&value, "=");
        for (char *at = value; at && (at = strchr(at, ';'));)
            *at = ',';
        if (value && name[0] != '+')
            ftb_options_set(options, name, value);
    }
    return options;
}

/* Prints why a plan of about 70 MiB is refused, if it is, while the caller holds a larger array. */
static void plan_beside_an_array(const Job *job) {
    void *held = allocate(128, MIB);
    ftb_options *options = options_from("");
    ftb_plan *plan = NULL;
    plan_on_all_ranks(job->transport, &plan, (int64_t[]){256, 128, 128}, options);
    puts(ftb_options_error(options));
    ftb_destroy(plan);
    ftb_options_destroy(options);
    free(held);
}

int program_main(int argc, char **argv) {
    Error error = {0};
    Job job = job_start(&argc, &argv, true, THREADS_CALL_IN_TURN, &error);
    job_place(&job, false, 1);
    CHECK(argc >= 2);
    if (strcmp(argv[1], "errors") == 0)
        check_errors(&job);
    else if (strcmp(argv[1], "crowded") == 0)
        plan_beside_an_array(&job);
    else if (strcmp(argv[1], "lifetimes") == 0)
        check_lifetimes(&job, (int)strtol(argv[2], NULL, 10), (int)strtol(argv[3], NULL, 10));
    else if (strcmp(argv[1], "pending") == 0)
        for (int i = 2; i < argc; i++)
            check_pending_message(&job, argv[i]);
    else
        for (int i = 3; i < argc; i++)
            transform_files(&job, argv[2], i - 3, argv[i]);
    free(job.node_of);
    free(job.variable_differs);
    if (job.rank == 0)
        printf("done\n");
    job_exit(&job, STATUS_OK);
}
