/* libftbench: distributed 2D and 3D FFTs that overlap communication with computing.
 *
 * A plan comes from one of ftbench_mpi.h, ftbench_rma.h, ftbench_shmem.h, ftbench_gasnet.h and
 * ftbench_upc.h. All ranks of a plan make its "collective" calls, in the same order, and from one
 * thread. Those return the same status on every rank. Nothing here prints or exits. */
#ifndef FTBENCH_H
#define FTBENCH_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of this interface. */
#define FTB_VERSION 1

typedef enum {
    FTB_OK = 0,
    FTB_BAD_ARGUMENT,
    FTB_BAD_SIZE,
    FTB_BAD_OPTION,
    FTB_RANKS_DISAGREE,
    FTB_UNSUPPORTED,
    FTB_NO_MEMORY,
    FTB_FILE_ERROR,
    FTB_RUNTIME_ERROR
} ftb_status;

/* Never NULL. ftb_options_error and ftb_plan_error give the particulars. */
const char *ftb_status_text(ftb_status status);

typedef struct ftb_plan ftb_plan;

/* ---- Options. Wherever they are taken, NULL stands for the defaults. ---- */

typedef struct ftb_options ftb_options;

/* Pass FTB_VERSION. Returns NULL if memory has run out. */
ftb_options *ftb_options_create(int version);
void ftb_options_destroy(ftb_options *options);

/* As in ftb_options_set(options, "algorithm", "pencils"). After a failure, so that it cannot go
 * unnoticed, these options make no plan. */
ftb_status ftb_options_set(ftb_options *options, const char *name, const char *value);

/* The value that was set, or NULL. */
const char *ftb_options_get(const ftb_options *options, const char *name);

/* Hands over the memory that peers write into: ftb_info.shared_bytes of it, until the plan is
 * destroyed. Each transport's header says what kind it must be. NULL takes the offer back. */
ftb_status ftb_options_set_memory(ftb_options *options, void *memory, int64_t bytes);

/* For the option device = opencl: the cl_context to work in, which arrays = device needs. */
ftb_status ftb_options_set_context(ftb_options *options, void *context);

/* Why the last call that took these options failed, or "". It quotes options as `name`. */
const char *ftb_options_error(const ftb_options *options);

typedef struct {
    const char *name, *values, *help;
    int changes_calls; /* it changes what the caller must pass or do, and not just the method */
} ftb_option;

/* The options in turn, from index 0. Past the last, `name` is NULL. */
ftb_option ftb_option_at(int index);

/* ---- Arrays ---- */

/* A rank's part of the grid. Indexed x, y, z: global element (x, y, z) lies at
 *
 *     (x - start[0]) * stride[0] + (y - start[1]) * stride[1] + (z - start[2]) * stride[2]
 *
 * Elements are complex, except in the field of a real transform. Its spectrum goes up to n / 2
 * along its first Fourier axis, and if it has no such axis it is real too.
 *
 * With the option components, that many elements lie side by side at each point. Strides count
 * single elements all the same, and so do `elements` and ftb_field_element_bytes. */
typedef struct {
    int64_t start[3], count[3], stride[3];
    int64_t elements; /* to allocate; enough to transform in place, and never 0 */
} ftb_box;

/* Makes the plan work on your boxes, which are copied. NULL leaves that side to the library, and
 * must then be passed by all ranks. All ranks' boxes together must hold each point once; some may
 * be empty. Strides that are all 0 stand for a dense array with x fastest, and `elements` is
 * ignored. The transforms take the address of the element at `start`, and touch only the box. */
ftb_status ftb_options_set_boxes(ftb_options *options, const ftb_box *field,
                                 const ftb_box *spectrum);

/* The library's own are dense, unless the option pad is set. */
ftb_box ftb_field_box(const ftb_plan *plan);
ftb_box ftb_spectrum_box(const ftb_plan *plan);

int64_t ftb_field_element_bytes(const ftb_plan *plan);
int64_t ftb_spectrum_element_bytes(const ftb_plan *plan);
int64_t ftb_components(const ftb_plan *plan);

/* A zeroed array for either box, or NULL. Any memory works; this is aligned and on huge pages. */
void *ftb_allocate(const ftb_plan *plan);
void ftb_free(void *array);

/* ---- Transforms. All are collective, and unscaled as in FFTW. ---- */

/* With exp(-2 pi i jk / n), unless the option kinds names other transforms. `in` is kept unless it
 * is `out`. An empty box may be NULL. With the option arrays = device, both are CUDA device
 * pointers or cl_mem handles. The caller's own work on them must be finished, and the transform is
 * finished when it returns. */
ftb_status ftb_forward(ftb_plan *plan, const void *in, void *out);
ftb_status ftb_backward(ftb_plan *plan, const void *in, void *out);

/* Fills `row` with the elements that the field's box has at global y and z. Several threads may
 * call it at once. */
typedef void (*ftb_row_source)(void *state, int64_t y, int64_t z, void *row);

/* ftb_forward of a field that is computed as it is needed, and never stored. */
ftb_status ftb_forward_from(ftb_plan *plan, ftb_row_source source, void *state, void *out);

/* scale * along[0][x] * along[1][y] * along[2][z], by indices in the whole spectrum. A NULL axis
 * counts as ones.
 */
typedef struct {
    double scale;
    const double *along[3];
} ftb_factor;

/* ftb_backward of the spectrum times a factor, for no extra pass over memory. */
ftb_status ftb_backward_scaled(ftb_plan *plan, const void *in, void *out, const ftb_factor *factor);

/* `count` transforms, such as those of a velocity's components. With the option pipeline, each
 * one's last pass runs while the next one travels. Different members share no array, and use no own
 * one. */
ftb_status ftb_forward_batch(ftb_plan *plan, int count, const void *const in[], void *const out[]);
ftb_status ftb_backward_batch(ftb_plan *plan, int count, const void *const in[], void *const out[]);

/* An array with a layout of its own. `data` is the element at the box's start. */
typedef struct {
    void *data;
    int64_t element_bytes;
    int64_t count[3], stride[3]; /* the counts must be the box's */
} ftb_array;

/* The same for arrays whose strides differ from the box's, or that are to be checked against it.
 * `factor` may be NULL. */
ftb_status ftb_forward_arrays(ftb_plan *plan, int count, const ftb_array in[],
                              const ftb_array out[]);
ftb_status ftb_backward_arrays(ftb_plan *plan, int count, const ftb_array in[],
                               const ftb_array out[], const ftb_factor *factor);

/* Why the plan's last transform failed, or "". */
const char *ftb_plan_error(const ftb_plan *plan);

/* Collective. NULL is ignored. */
void ftb_destroy(ftb_plan *plan);

/* ---- The plan's own arrays, with the option layout = own; else these are NULL. ----
 *
 * Messages land in them, so as `out` they save an array and its traffic. Their order is the plan's
 * secret: pass them on as `in`, or use ftb_read_field. Every forward transform overwrites the own
 * spectrum, and every backward one the own field, whatever its `out`.
 *
 * With the option modes they are two ordinary arrays. They then save nothing, change only as `out`,
 * and may be members of a batch. */

void *ftb_own_field(ftb_plan *plan);
void *ftb_own_spectrum(ftb_plan *plan);

/* Copies `count` points along x from the own field, starting at a global point in its box.
 * They are part of a row, or whole rows of one plane, and come without padding. A count of 0 reads
 * nothing, and any other count is FTB_BAD_ARGUMENT. On a device, few large reads are faster. */
ftb_status ftb_read_field(const ftb_plan *plan, const int64_t start[3], int64_t count,
                          void *values);

/* The same for `count` scattered points, of three indices each. On a device it is faster. Both give
 * all the components of a point. */
ftb_status ftb_sample_field(const ftb_plan *plan, int64_t count, const int64_t *points,
                            void *values);

/* Neither function may communicate, as messages can be in flight. Either may be NULL. */
typedef struct {
    /* `factor` starts as 1. What it points to must last until the next call. */
    void (*prepare)(void *state, int64_t index, ftb_factor *factor);
    /* Until this returns, ftb_read_field reads that field. The last one stays. */
    void (*finished)(void *state, int64_t index);
    void *state;
} ftb_series;

/* Collective. A batch of `count` backward transforms from the own spectrum, each with its own
 * factor. */
ftb_status ftb_backward_series(ftb_plan *plan, int64_t count, const ftb_series *series);

/* ---- What a plan does and needs ---- */

typedef struct {
    /* The options in effect. */
    const char *algorithm, *engine;
    int process_rows, process_columns;
    int direct, overlap, stream, tuned, threads;
    int pipeline, signals, progress_thread;
    int64_t planes;    /* in a chunk; 0 for other algorithms */
    int vector_width;  /* 0 with FFTW alone */
    int element_bytes; /* of a complex number */
    int64_t batch;     /* 0 for a whole share */
    int64_t pad;       /* -1 if automatic */
    int64_t poll, window, node_size, tune_budget;
    /* Of the busiest rank. */
    int64_t messages, largest_message; /* in a forward transform */
    int64_t shared_bytes;              /* that peers write into, or that messages leave from */
    int64_t array_bytes;               /* the start of those, which holds whole arrays */
    int64_t memory_bytes;              /* shared and private together */
    int passes;         /* the first step, those in the middle if there are any, and the last */
    double flops[2][3]; /* of all ranks, forward and backward by pass; 5 n log2 n for an FFT */
    const char *fft_library;
    /* With a device; else NULL and 0. Without device_memory, ftb_describe assumes that all fits. */
    const char *device;
    int device_resident;  /* own arrays and a rank's own share stay there */
    int64_t device_limit; /* the option device_memory, or 0 */
    int64_t device_chunks, device_chunk_bytes,
        device_bytes;        /* most in a pass, of one, and in all */
    int64_t bus_bytes[2][2]; /* of all ranks, forward and backward, to the device and from it */
    /* Only ftb_plan_info knows these. */
    char device_name[96];
    int device_is_cpu; /* on some rank */
    double allocate_seconds, plan_seconds, tune_seconds;
    int wisdom_discarded; /* on rank 0: a part of the file was damaged */
    int mapped_ranks;     /* whose shared memory this rank could load from and store to */
    char layer[32];       /* the part of the communication library that moves the data, or "" */
    int64_t steps;        /* of a transform, with a reshape between each two */
    /* ftb_describe knows the next two as well, with nodes of `node_size` ranks. */
    int64_t aggregate;              /* of some reshape; then `messages` leaves out what is stored */
    int64_t messages_between_nodes; /* of the busiest rank, forward; -1 if the nodes are unknown */
    int64_t parts_leave_early;      /* with partitioned: measured while planning; else 0 */
    /* Of the steps - 1 of a forward transform. In the others, each rank sends for itself. */
    int64_t aggregated_reshapes;
    int64_t reserved[11];
} ftb_info;

/* What a plan would be, with no communication: the one that ftb_plan_mpi makes on nodes of
 * `node_size` ranks, or without that option on one node. Its bytes are enough on every transport,
 * and without `node_size` on any nodes. With `ranks` 0, on as many as the option procs names, or
 * one. It does not take boxes. */
ftb_status ftb_describe(ftb_info *info, const int64_t sizes[3], int ranks, ftb_options *options);

/* With the tuner's choices. It lasts as long as the plan. */
const ftb_info *ftb_plan_info(const ftb_plan *plan);

/* Writes this rank's steps, their messages and its memory as lines of text, whose form may change.
 * As with snprintf, at most `bytes` are written, the last of them 0, and the result is the length
 * of the whole text. It is -1 for a null plan. */
int64_t ftb_print_plan(const ftb_plan *plan, char *buffer, int64_t bytes);

#ifdef __cplusplus
}
#endif

/* What only a benchmark needs. */
#include "ftbench_benchmark.h"

#endif
