#include "contender.h"

#include "geometry/range.h"

#include <mpi.h>

ftb_box box_for(const Problem *problem, bool of_spectrum) {
    int parts[AXES] = {1, 1, 1};
    if (problem->arrangement == BRICKS) {
        parts[X] = parts[Y] = 0;
        parts[Z] = dimensions_of(problem) == 2;
        MPI_Dims_create(problem->ranks, dimensions_of(problem), parts);
    } else {
        parts[dimensions_of(problem) - 1 - (of_spectrum && problem->arrangement == TRANSPOSED)] =
            problem->ranks;
    }
    ftb_box box = {.elements = problem->components};
    for (int axis = 0, rest = problem->rank; axis < AXES; rest /= parts[axis++]) {
        Range share = share_of(axis == X && of_spectrum ? width_of(problem) : problem->grid.n[axis],
                               parts[axis], rest % parts[axis]);
        box.start[axis] = share.start;
        box.count[axis] = share.count;
        box.stride[axis] = box.elements;
        box.elements *= share.count;
    }
    if (of_spectrum && problem->kind == UNTOUCHED) {
        box.stride[Y] = problem->components;
        box.stride[X] = box.stride[Y] * box.count[Y];
    }
    return box;
}
