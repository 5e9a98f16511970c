/* The outlet of a pass: walks the schedule, and hands each message to the round's delivery. */
#ifndef FTBENCH_OUTBOX_H
#define FTBENCH_OUTBOX_H

#include "execute/delivery.h"

enum { MOST_OPEN_MESSAGES = 1024 };

typedef struct {
    Outlet outlet;
    Round round;
    Cursor cursor;
    /* A queue of the messages that have a place, and wait for their rows. */
    Message open[MOST_OPEN_MESSAGES];
    int64_t opened, closed;
} Outbox;

/* Collective. They begin and end the round. */
Outlet *outbox_open(Outbox *outbox, Round round);
void outbox_close(Outbox *outbox);

/* Whether all rows go to a send array or a landing array, and none into a ring. */
bool outbox_fills_arrays(const Outbox *outbox);

#endif
