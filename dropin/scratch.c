#include "scratch.h"

#include "base/integers.h"
#include "base/memory.h"

#include <stdlib.h>

enum { LARGEST_ARRAY = 32 * MIB, ALIGNMENT = 64 };

/* FFTW's own plans may use more than either layout. */
static int64_t array_bytes(const Layout *layout, MPI_Comm comm) {
    ptrdiff_t n[] = {1, 1, 1};
    for (int i = 0; i < layout->dimensions; i++)
        n[i] = spectrum_length(layout, i);
    int64_t blocks[2][2] = {{layout->field_block, 0}, {0, 0}};
    blocks[1][layout->is_transposed] = layout->spectrum_block;
    ptrdiff_t elements = 0;
    ptrdiff_t shares[4];
    for (int side = 0; side < 2; side++)
        elements =
            max64(elements, fftw_mpi_local_size_many_transposed(
                                (int)layout->dimensions, n, layout->howmany, blocks[side][0],
                                blocks[side][1], comm, shares, shares + 1, shares + 2, shares + 3));
    /* And it takes a block of the whole second axis to mean that nothing is transposed. */
    int64_t whole = layout->howmany * n[0] * n[1] * n[2];
    elements = layout->spectrum_block == n[layout->is_transposed] ? whole : elements;
    return elements * layout->real_bytes * (layout->is_all_real ? 1 : 2);
}

void *scratch_for(Request *request, const Layout *layout) {
    if (plans_quickly(request))
        return NULL;
    int64_t bytes = round_up(array_bytes(layout, request->comm), ALIGNMENT) + ALIGNMENT;
    char *memory = bytes <= LARGEST_ARRAY ? try_allocate(2, bytes) : NULL;
    int is_there = memory != NULL;
    MPI_Allreduce(MPI_IN_PLACE, &is_there, 1, MPI_INT, MPI_MIN, request->comm);
    if (!is_there || !memory) {
        free(memory);
        return NULL;
    }
    char *in = memory + (uintptr_t)request->in % ALIGNMENT;
    char *out = memory + bytes + (uintptr_t)request->out % ALIGNMENT;
    request->out = request->in == request->out ? in : out;
    request->in = in;
    return memory;
}
