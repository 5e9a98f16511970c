/* The microbenchmarks' pure parts, against known values. */
#include "base/integers.h"
#include "check.h"
#include "landmarks.h"

#include <math.h>

/* The ranks are those of the sign test's tables. */
static void check_statistics(void) {
    static const int known[][3] = {{6, 1, 6},   {9, 2, 8},     {11, 2, 10},
                                   {20, 6, 15}, {100, 40, 61}, {2000, 956, 1045}};
    static double descending[2000];
    for (int i = 0; i < COUNT_OF(known); i++) {
        int count = known[i][0];
        for (int j = 0; j < count; j++)
            descending[j] = count - j;
        Interval interval = median_interval(descending, count);
        CHECK(interval.low == known[i][1] && interval.high == known[i][2]);
        CHECK(median(descending, count) == (count + 1) / 2.0);
    }
    CHECK(isnan(median_interval(descending, 5).low));
    CHECK(fabs(quantile(descending, 2000, 0.99) - 1980.01) < 1e-9);
}

static void check_pairing(void) {
    const int blocked[] = {0, 0, 1, 1, 2, 2};
    const int cyclic[] = {0, 1, 0, 1, 0};
    const int one_node[] = {0, 0, 0};
    for (int rank = 0; rank < 6; rank++) {
        CHECK(pair_ranks(blocked, 6, rank, true).peer == (rank + 3) % 6);
        CHECK(pair_ranks(blocked, 6, rank, false).peer == (rank ^ 1));
    }
    CHECK(pair_ranks(cyclic, 5, 0, true).peer == 1 && pair_ranks(cyclic, 5, 4, true).pair == -1);
    CHECK(pair_ranks(cyclic, 5, 0, false).peer == 2 && pair_ranks(cyclic, 5, 0, false).pairs == 2);
    CHECK(pair_nodes(blocked, 6, 1, 2, 2).peer == 5 && pair_nodes(blocked, 6, 1, 2, 1).pair == -1);
    CHECK(pair_nodes(cyclic, 5, 3, 0, 2).peer == 2 && pair_nodes(cyclic, 5, 4, 1, 2).pair == -1);
    CHECK(pair_nodes(cyclic, 5, 0, -1, 2).pair == -1);
    CHECK(pair_ranks(one_node, 3, 0, true).pairs == 0);
    CHECK(pair_ranks(one_node, 3, 0, false).initiates &&
          !pair_ranks(one_node, 3, 1, false).initiates);
}

static void check_tournament(int players) {
    int meetings[16][16] = {0};
    CHECK(tournament_rounds(players) <= players);
    for (int round = 0; round < tournament_rounds(players); round++)
        for (int player = 0, pairs = 0; player < players; player++) {
            int partner = tournament_partner(players, round, player);
            CHECK(partner < 0 || tournament_partner(players, round, partner) == player);
            int pair = tournament_pair(players, round, player);
            CHECK(partner < 0 ? pair < 0 : pair == tournament_pair(players, round, partner));
            CHECK(partner < player || pair == pairs++);
            if (partner >= 0)
                meetings[player][partner]++;
        }
    for (int i = 0; i < players * players; i++)
        CHECK(meetings[i / players][i % players] == (i / players != i % players));
}

static void check_landmarks(void) {
    const Result flood[] = {{"put", .bytes = 8, .median = 10},
                            {"get", .bytes = 8, .median = 90},
                            {"put", .bytes = 64, .median = 50},
                            {"put", .bytes = 512, .median = 100},
                            {"put", .bytes = 4096, .median = 80}};
    CHECK(half_peak_bytes(flood, COUNT_OF(flood), "put") == 64);
    const Result all[] = {
        {"pairwise", .bytes = 8, .median = 4},   {"binary", .bytes = 8, .median = 2},
        {"pairwise", .bytes = 64, .median = 5},  {"binary", .bytes = 64, .median = 6},
        {"pairwise", .bytes = 512, .median = 9}, {"binary", .bytes = 512, .median = 20}};
    CHECK(crossover_bytes(all, 6) == 64 && crossover_bytes(all, 2) == 0 &&
          crossover_bytes(all + 2, 4) == 0);
}

int main(void) {
    check_statistics();
    check_pairing();
    for (int players = 1; players <= 16; players++)
        check_tournament(players);
    check_landmarks();
    return 0;
}
