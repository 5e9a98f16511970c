/* fabric_test SYSFS PAYLOAD across|within one-sided|two-sided RANK...
 * Prints the fabric of ranks that are each given as DEVICE,TCP_BYTES. The counters in that made-up
 * sysfs stand for their growth. */
#include "check.h"
#include "runtime/fabric.h"

#include <string.h>

int main(int argc, char **argv) {
    enum { FIRST_RANK = 5, MOST = 128 };
    static Sighting seen[MOST];
    int ranks = argc - FIRST_RANK;
    CHECK(ranks > 0 && ranks <= MOST);
    for (int rank = 0; rank < ranks; rank++) {
        char *rest = argv[FIRST_RANK + rank];
        seen[rank] = (Sighting){.card = {.bytes = -1, .writes = -1}, .interface = "eth0"};
        card_behind(&seen[rank].card, strsep(&rest, ","), argv[1]);
        seen[rank].tcp_bytes = rest ? strtoll(rest, NULL, 10) : 0;
    }
    Traffic traffic = {.across_nodes = strcmp(argv[3], "across") == 0,
                       .two_sided = strcmp(argv[4], "two-sided") == 0,
                       .payload = strtod(argv[2], NULL)};
    Fabric fabric = fabric_of(seen, ranks, traffic);
    Job job = {.info.two_sided = traffic.two_sided};
    Text text = fabric_text(&job, &fabric);
    printf("%s%s\n", text.text, is_emulated(&job, &fabric) ? ", emulated" : "");
    free(text.text);
    return 0;
}
