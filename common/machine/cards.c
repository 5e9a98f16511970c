#include "machine/cards.h"

#include "base/integers.h"
#include "base/words.h"
#include "machine/host.h"
#include "machine/sockets.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define VERBS_DEVICES "/dev/infiniband/uverbs"

typedef struct {
    char text[PATH_MAX];
} Path;

static Path card_file(const char *sysfs, const Card *card, const char *file) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s/class/infiniband/%s/%s", sysfs, card->name, file);
    return path;
}

/* Summed over the card's ports, or -1. Old cards stop counting at 32 bits. */
static int64_t counted(const char *sysfs, const Card *card, const char *counters, int unit) {
    glob_t files;
    int64_t sum = -1;
    if (glob(card_file(sysfs, card, counters).text, GLOB_BRACE, NULL, &files) != 0)
        return sum;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        int64_t count = read_number(files.gl_pathv[i], "");
        if (count >= 0 && count != UINT32_MAX)
            sum = max64(sum, 0) + unit * count;
    }
    globfree(&files);
    return sum;
}

static void read_counters(Card *card, const char *sysfs) {
    enum { WORD = 4, LARGEST_PACKET = 4096 };
    card->bytes = counted(sysfs, card, "ports/*/counters/port_{xmit,rcv}_data", WORD);
    if (card->bytes < 0)
        card->bytes = counted(sysfs, card, "ports/*/hw_counters/{tx,rx}_bytes", 1);
    if (card->bytes < 0)
        card->bytes = counted(sysfs, card, "ports/*/hw_counters/{sent,rcvd}_pkts", LARGEST_PACKET);
    card->writes = counted(
        sysfs, card,
        "ports/*/hw_counters/{rx_write_requests,rdma_write_bytes,rdma_write_recv_bytes}", 1);
}

/* Not by its name, which the administrator may choose. Old kernels file a software device under the
 * Ethernet card that it uses, so there its description, or the file `parent`, must tell. */
static bool is_software(const Card *card, const char *sysfs) {
    char rest[64];
    Path description = card_file(sysfs, card, "node_desc");
    return access(card_file(sysfs, card, "device").text, F_OK) != 0 ||
           access(card_file(sysfs, card, "parent").text, F_OK) == 0 ||
           read_line_after(description.text, "Software iWARP", rest, sizeof rest);
}

static void identify_verbs_card(Card *card, const char *sysfs) {
    char link[PATH_MAX] = "";
    if (readlink(card_file(sysfs, card, "device/driver").text, link, sizeof link - 1) < 0)
        link[0] = '\0';
    const char *driver = basename(link);
    if (is_software(card, sysfs)) {
        card->kind = CARD_SOFTWARE;
    } else if (word_index("hfi1|ib_qib|enic", driver, (int)strlen(driver)) >= 0) {
        card->kind = CARD_ONLOADS;
    } else if (strcmp(driver, "efa") == 0) {
        card->kind = CARD_MAY_OFFLOAD;
        snprintf(card->provider, sizeof card->provider, "efa");
    }
}

bool card_behind(Card *card, const char *device_path, const char *sysfs) {
    static const struct {
        const char *path;
        Card card;
    } kinds[] = {{VERBS_DEVICES, {.provider = "verbs", .kind = CARD_OFFLOADS}},
                 {"/dev/cxi", {.provider = "cxi", .kind = CARD_OFFLOADS}},
                 {"/dev/kgni", {.provider = "gni", .kind = CARD_OFFLOADS}},
                 {"/dev/hfi1", {.provider = "opa", .kind = CARD_ONLOADS}},
                 {"/dev/ipath", {.provider = "psm", .kind = CARD_ONLOADS}}};
    int kind = 0;
    while (kind < COUNT_OF(kinds) && !starts_with(device_path, kinds[kind].path))
        kind++;
    if (kind == COUNT_OF(kinds))
        return false;
    *card = kinds[kind].card;
    snprintf(card->name, sizeof card->name, "%.31s", basename(device_path));
    if (starts_with(device_path, VERBS_DEVICES)) {
        Path path;
        snprintf(path.text, sizeof path.text, "%s/class/infiniband_verbs/%s/ibdev", sysfs,
                 card->name);
        if (!read_line_after(path.text, "", card->name, sizeof card->name))
            return false;
        identify_verbs_card(card, sysfs);
    }
    read_counters(card, sysfs);
    return true;
}

static void add_card(void *state, int descriptor, const char *path) {
    Cards *found = state;
    Card card;
    (void)descriptor;
    if (found->count == MOST_CARDS || !card_behind(&card, path, "/sys"))
        return;
    for (const Card *known = found->cards; known < found->cards + found->count; known++)
        if (strcmp(known->name, card.name) == 0 && strcmp(known->provider, card.provider) == 0)
            return;
    found->cards[found->count++] = card;
}

Cards cards_open(void) {
    Cards found = {.count = 0};
    for_each_descriptor(add_card, &found);
    return found;
}

bool verbs_device_exists(void) {
    glob_t devices;
    if (glob(VERBS_DEVICES "*", 0, NULL, &devices) != 0)
        return false;
    globfree(&devices);
    return true;
}

static void note_verbs_device(void *is_open, int descriptor, const char *path) {
    (void)descriptor;
    *(bool *)is_open |= starts_with(path, VERBS_DEVICES);
}

bool verbs_device_is_open(void) {
    bool is_open = false;
    for_each_descriptor(note_verbs_device, &is_open);
    return is_open;
}
