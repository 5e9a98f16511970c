#include "contender.h"

#include "geometry/range.h"

#include <mpi.h>

ftb_box box_for(const Problem *problem, bool of_spectrum) {
    int parts[AXES] = {1, 1, 1};
    if (problem->arrangement == BRICKS) {
        parts[X] = parts[Y] = parts[Z] = 0;
        MPI_Dims_create(problem->ranks, AXES, parts);
    } else {
        parts[of_spectrum && problem->arrangement == TRANSPOSED ? Y : Z] = problem->ranks;
    }
    ftb_box box = {.elements = 1};
    for (int axis = 0, rest = problem->rank; axis < AXES; rest /= parts[axis++]) {
        int64_t n = problem->grid.n[axis];
        Range share = share_of(axis == X && of_spectrum && problem->real ? n / 2 + 1 : n,
                               parts[axis], rest % parts[axis]);
        box.start[axis] = share.start;
        box.count[axis] = share.count;
        box.stride[axis] = box.elements;
        box.elements *= share.count;
    }
    return box;
}
