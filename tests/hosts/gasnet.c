/* A program with a GASNet life of its own: handlers, and with an argument a segment too. */
#include <ftbench_gasnet.h>

#include <gasnet_coll.h>

#include "wave.h"

static volatile int greetings;

static void on_greeting(gex_Token_t token) {
    (void)token;
    greetings++;
}

static void plan_in_own_segment(gex_TM_t team, ftb_plan **plans, ftb_options *options) {
    int64_t bytes = bytes_needed((int)gex_TM_QuerySize(team), options);
    gex_Segment_t segment;
    REQUIRE(gex_Segment_Attach(&segment, team, 1 << 22) == GASNET_OK);
    char *start = gex_Segment_QueryAddr(segment);
    REFUSED(ftb_plan_gasnet(&plans[0], team, sizes, options), FTB_NO_MEMORY, "hand over");
    ftb_options_set_memory(options, start + (1 << 22) - 8, bytes);
    REFUSED(ftb_plan_gasnet(&plans[0], team, sizes, options), FTB_BAD_ARGUMENT, "does not lie");
    for (int i = 0; i < 2; i++) {
        ftb_options_set_memory(options, start + 8 * gex_TM_QueryRank(team) + i * bytes, bytes);
        ftb_options_set(options, "direct", i ? "on" : "off");
        REQUIRE(ftb_plan_gasnet(&plans[i], team, sizes, options) == FTB_OK);
    }
}

static void plan_in_the_librarys(gex_TM_t team, ftb_plan **plans, ftb_options *options) {
    REQUIRE(ftb_plan_gasnet(&plans[0], team, sizes, NULL) == FTB_OK);
    REFUSED(ftb_plan_gasnet(&plans[1], team, too_large, options), FTB_NO_MEMORY,
            "GASNET_MAX_SEGSIZE");
    REQUIRE(ftb_plan_gasnet(&plans[1], team, sizes, options) == FTB_OK);
}

int main(int argc, char **argv) {
    gex_Client_t client;
    gex_EP_t endpoint;
    gex_TM_t team;
    REQUIRE(gex_Client_Init(&client, &endpoint, &team, "HOST", &argc, &argv, 0) == GASNET_OK);
    gex_AM_Entry_t handler = {.gex_index = 255,
                              .gex_fnptr = (gex_AM_Fn_t)on_greeting,
                              .gex_flags = GEX_FLAG_AM_REQUEST | GEX_FLAG_AM_SHORT};
    REQUIRE(gex_EP_RegisterHandlers(endpoint, &handler, 1) == GASNET_OK);
    gex_Event_Wait(gex_Coll_BarrierNB(team, 0));
    gex_Rank_t rank = gex_TM_QueryRank(team);
    ftb_options *options = ftb_options_create(FTB_VERSION);
    ftb_options_set(options, "procs", "2x2");
    ftb_plan *plans[2] = {NULL, NULL};
    (argc > 1 ? plan_in_own_segment : plan_in_the_librarys)(team, plans, options);
    for (int i = 0; i < 4; i++) {
        gex_AM_RequestShort0(team, (rank + 1) % gex_TM_QuerySize(team), handler.gex_index, 0);
        check_wave(plans[i % 2]);
    }
    GASNET_BLOCKUNTIL(greetings == 4);
    ftb_destroy(plans[0]);
    ftb_destroy(plans[1]);
    ftb_options_destroy(options);
    if (rank == 0)
        puts("done");
    fflush(stdout);
    gex_Event_Wait(gex_Coll_BarrierNB(team, 0));
    gasnet_exit(0);
}
