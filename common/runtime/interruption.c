#include "runtime/interruption.h"

#include "base/integers.h"
#include "machine/files.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};

/* A signal handler can reach nothing but globals. */
static Draft drafts[MOST_OUTPUTS];
static struct sigaction earlier[COUNT_OF(endings)];

/* The signal then goes on to its earlier handler, such as GASNet's, or ends the process. */
static void remove_drafts(int number) {
    int saved = errno;
    for (int i = 0; i < MOST_OUTPUTS; i++)
        if (drafts[i].path[0])
            unlink(drafts[i].path);
    for (int i = 0; i < COUNT_OF(endings); i++)
        if (endings[i] == number)
            sigaction(number, &earlier[i], NULL);
    raise(number);
    errno = saved;
}

/* Every rank does it, since a launcher kills the rest outright as soon as one has ended. */
void remove_drafts_if_interrupted(const Job *job, const char *const paths[MOST_OUTPUTS]) {
    for (int i = 0; job->rank == 0 && i < MOST_OUTPUTS; i++)
        if (paths[i])
            draft_name(&drafts[i], paths[i]);
    job_broadcast(job, 0, drafts, sizeof drafts);
    struct sigaction action = {.sa_handler = remove_drafts, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    for (int i = 0; i < COUNT_OF(endings); i++)
        if (sigaction(endings[i], NULL, &earlier[i]) == 0 && earlier[i].sa_handler != SIG_IGN)
            sigaction(endings[i], &action, NULL);
}
