/* What every kernel is given beside its buffers. The host and the kernels both compile this. */
#ifndef FTBENCH_ARGUMENTS_H
#define FTBENCH_ARGUMENTS_H

/* With one Real for each item, too few loads are in flight to keep a GPU's memory busy. */
enum { GROUP_ITEMS = 128, ITEM_REALS = 4, GROUP_REALS = GROUP_ITEMS * ITEM_REALS };

/* In Reals. */
typedef struct {
    int64_t offset, plane_pitch, row_pitch;
} Pitches;

/* A kernel covers planes x rows x width Reals. */
typedef struct {
    int64_t planes, rows, width;
    Pitches to, from;
    int64_t first_plane, first_row; /* in the factors, or in the whole field */
    int64_t by_plane, by_row;       /* where those factors start; the columns' come first */
} Arguments;

#endif
