/* The ways to deliver a round's messages: one for each algorithm. */
#ifndef FTBENCH_DELIVERY_H
#define FTBENCH_DELIVERY_H

#include "execute/round.h"

/* What the caller has asked for, beside the algorithm. */
typedef struct {
    Algorithm algorithm;
    bool has_batch, has_planes; /* those options are set */
    bool overlap, aggregate;
    const char *needs_overlap;       /* an option that is of no use unless messages leave early */
    const TransportTable *transport; /* or NULL, until it is known */
} DeliveryRequest;

/* Where a message's rows are to be computed. */
typedef struct {
    char *segment; /* this rank's, or a neighbour's. NULL until an earlier chunk has been sent */
    int64_t offset;
    bool to_send; /* else they are in place, or wait there for the rest of their block */
    bool cached;  /* they will be read again soon */
} Placement;

struct Delivery {
    /* If not, it says why. The tool leaves out the corners of a sweep whose refusal ends in
     * "keep one". */
    bool (*serves)(const DeliveryRequest *request, Error *error);
    void (*begin)(Round *round);
    Placement (*place)(Round *round, const Message *message);
    void (*end)(Round *round);

    /* The rest may be NULL. */

    /* For rows that were placed `to_send`, in that order, as soon as they are finished. At most one
     * message for each send buffer may be placed and not yet sent. */
    void (*send)(Round *round, const Message *message);
    /* For blocks: how a chunk leaves, once it is finished. See blocks.h. */
    void (*send_chunk)(Round *round, int64_t chunk);
    /* Called when the first `units` are finished and their stores ordered. */
    void (*units_done)(Round *round, int64_t units);
    /* Called after each few rows or columns. */
    void (*poll)(Round *round);
};

extern const Delivery exchange_delivery, chunks_delivery, partitioned_delivery;
extern const Delivery slabs_delivery; /* pencils too, which differ in their plan only */

static inline const Delivery *delivery_for(Algorithm algorithm) {
    static const Delivery *const deliveries[ALGORITHMS] = {[EXCHANGE] = &exchange_delivery,
                                                           [SLABS] = &slabs_delivery,
                                                           [PENCILS] = &slabs_delivery,
                                                           [CHUNKS] = &chunks_delivery,
                                                           [PARTITIONED] = &partitioned_delivery};
    return deliveries[algorithm];
}

static inline bool refuse_planes(const DeliveryRequest *request, Error *error) {
    return !request->has_planes ||
           fail(error, FTB_BAD_OPTION, "`planes` goes with `algorithm` chunks, not %s; keep one",
                algorithms[request->algorithm].name);
}

#endif
