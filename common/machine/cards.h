/* The network cards that this process has open: their kind, and what their ports have counted. */
#ifndef FTBENCH_CARDS_H
#define FTBENCH_CARDS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    CARD_OFFLOADS,    /* it writes into memory by itself */
    CARD_MAY_OFFLOAD, /* only some models do, and its libraries fall back to messages */
    CARD_ONLOADS,     /* the target's CPU moves the data */
    CARD_SOFTWARE,    /* there is no card: the kernel speaks its protocol */
} CardKind;

typedef struct {
    char provider[16]; /* verbs, efa, cxi, opa or gni */
    char name[32];
    CardKind kind;
    /* Of the whole node, or -1 where nothing counts them. */
    int64_t bytes;  /* sent and received; an upper bound, if only packets are counted */
    int64_t writes; /* grows with RDMA writes only */
} Card;

enum { MOST_CARDS = 32 };
typedef struct {
    Card cards[MOST_CARDS];
    int count;
} Cards;

/* The card behind a device file, by the sysfs that is mounted there. False if it is none. */
bool card_behind(Card *card, const char *device_path, const char *sysfs);

Cards cards_open(void);

/* Whether a device of the verbs interface exists here, and whether this process has one open. */
bool verbs_device_exists(void);
bool verbs_device_is_open(void);

#endif
