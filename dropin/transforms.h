/* The library's plans. One serves both directions, so a program's pair of plans shares it, and its
 * memory. Some programs plan anew for each transform, and to allocate and map the memory each time
 * would cost more than they gain. So a layout that comes again is kept between its plans. */
#ifndef FTBENCH_DROPIN_TRANSFORMS_H
#define FTBENCH_DROPIN_TRANSFORMS_H

#include "layout.h"
#include "settings.h"

typedef struct Transform {
    ftb_plan *plan;
    Carrier carrier;
    int users;
    bool lingers; /* it is kept when it has no users, for the next one */
    /* What another user must have in common with these. */
    Layout layout;
    MPI_Group group;
    uint64_t options;
    int threads;
    bool is_quick, is_shareable;
    struct Transform *next;
} Transform;

/* Collective. `threads` are those that the program has asked FFTW for. NULL on all ranks, if it
 * cannot be had. */
Transform *transform_acquire(const Layout *layout, const Request *request, int threads,
                             ftb_options *options, Carrier carrier, Error *error);

/* Collective. */
void transform_release(Transform *transform);

/* Those that exist may hold plans of FFTW's, which its cleanup voids. */
void transforms_retire(void);

#endif
