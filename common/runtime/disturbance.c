#include "runtime/disturbance.h"

#include <math.h>
#include <stdlib.h>

/* Less is within the noise of launches, or is one time slice, or a tick or two of the accounts. */
#define TELLING_SHARE 0.1
#define TELLING_LOST_SECONDS 0.005
#define TELLING_STOLEN_SECONDS 0.025

Disturbance disturbance_of(const Job *job, const Usage *usage, int threads, Rates rates) {
    Usage *all = job_gather(job, usage, sizeof *usage);
    Disturbance found = {.cpu_share = INFINITY, .rates = rates};
    bool by_programs = false;
    for (int rank = 0; rank < job->size; rank++) {
        const Usage *one = &all[rank];
        double lost = usage_lost(one, threads) / threads;
        /* Ranks that outnumber their CPUs take them from each other. */
        bool is_robbed =
            !job->oversubscribed && lost > fmax(TELLING_SHARE * one->wall, TELLING_LOST_SECONDS);
        by_programs |= is_robbed;
        found.ranks +=
            is_robbed || one->stolen > fmax(TELLING_SHARE * one->wall, TELLING_STOLEN_SECONDS);
        if ((lost + one->stolen) / one->wall > found.lost_share + found.stolen_share)
            found.rank = rank;
        found.cpu_share = fmin(found.cpu_share, one->cpu / threads / one->wall);
        found.lost_share = fmax(found.lost_share, lost / one->wall);
        found.stolen_share = fmax(found.stolen_share, fmin(1, one->stolen / one->wall));
        found.switches = fmax(found.switches, one->switches);
    }
    free(all);
    if (found.ranks)
        found.cause = by_programs ? "other programs" : "other virtual machines";
    return found;
}

void disturbance_record(Text *json, const Disturbance *disturbance) {
    json_open(json, "disturbance", '{');
    json_string(json, "cause", disturbance->cause);
    json_integer(json, "disturbed_ranks", disturbance->ranks);
    json_integer(json, "worst_rank", disturbance->rank);
    json_number(json, "cpu_share", disturbance->cpu_share);
    json_number(json, "lost_share", disturbance->lost_share);
    json_number(json, "stolen_share", disturbance->stolen_share);
    json_number(json, "involuntary_switches", disturbance->switches);
    json_number(json, "copy_rate", disturbance->rates.copy);
    json_number(json, "arithmetic_rate", disturbance->rates.arithmetic);
    json_close(json, '}');
}

Text disturbance_text(const Disturbance *disturbance) {
    Text text = {0};
    text_add(&text, "%s took up to %.0f%% of the CPU time of %d rank(s), and most from rank %d",
             disturbance->cause, 100 * fmax(disturbance->lost_share, disturbance->stolen_share),
             disturbance->ranks, disturbance->rank);
    return text;
}
