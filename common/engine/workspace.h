/* The memory of a line's FFT, known before it is made, and the kernel that keeps it small. */
#ifndef FTBENCH_WORKSPACE_H
#define FTBENCH_WORKSPACE_H

#include "engine/choice.h"

typedef struct {
    EngineChoice choice;
    FftShape shape; /* with the width of one tile, if FFTW is to do narrow ones */
} KernelChoice;

/* A kernel keeps several lines at once, which can be more than a rank with a few long ones holds.
 * So this is the widest, up to `widest`, that is small beside the `share` of bytes it works on. */
KernelChoice kernel_for(EngineChoice widest, FftShape shape, int64_t share);

/* Upper bounds. Of the kernel with FFTW's own tables; of what `keeping_modes` adds to it; and of a
 * plane that its columns leave in tiles. */
int64_t kernel_bytes(KernelChoice kernel);
int64_t kept_modes_bytes(FftShape shape);
int64_t tiled_plane_bytes(KernelChoice kernel);

#endif
