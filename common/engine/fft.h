/* The CPU engine's kernels: batches of 1D FFTs on interleaved complex numbers.
 * A kernel reads its input once and writes its output once, so that callers can fuse steps. */
#ifndef FTBENCH_FFT_H
#define FTBENCH_FFT_H

#include "geometry/element.h"
#include "geometry/line.h"

typedef struct {
    int64_t length;
    int64_t width; /* in values, of the planes whose columns are transformed; 0 to transform rows */
    bool inverse;  /* neither direction is scaled */
    bool halved;   /* rows of `length` real numbers, whose spectra have length / 2 + 1 */
    int64_t kept_modes; /* if not 0, halved spectra may end after so many elements */
    bool folds_nyquist; /* whether their last is a Nyquist mode; see geometry/line.h */
    Element element; /* of the spectrum, which is real only if the kind is no Fourier transform */
    int threads;
    bool estimates; /* FFTW plans without timing */
    LineKind kind;
    /* No other line mixes neighbouring transforms, so none may get another's rounding errors. */
    bool stay_apart;
} FftShape;

/* Of the FFT that a line of any kind comes down to. */
static inline int64_t fft_length(FftShape shape) {
    return shape.kind == COSINE_1 ? 2 * (shape.length - 1)
           : shape.kind == SINE_1 ? 2 * (shape.length + 1)
                                  : shape.length;
}

/* With fewer, too many lanes would idle, and a row goes into each lane instead. */
static inline bool has_components_in_lanes(FftShape shape, int vector_bits) {
    return !shape.width &&
           shape.element.components >= 2 * vector_bits / 8 / real_bytes(shape.element.precision);
}

/* Value (row, column) is multiplied by plane * by_row[row] * by_column[column]. */
typedef struct {
    double plane;
    const double *by_row, *by_column;
} Scale;

/* A plane is the list of its rows' addresses. `to` may be `from`. */
typedef struct {
    char *const *from, *const *to;
    const Scale *scale; /* applied before the transform, or NULL */
    bool packed; /* `from` was written by `pack`. It needs a scale, and `to` must be elsewhere */
    char *tiles; /* if set, it replaces `to`: the results stay there, tile after tile */
    int64_t to_next_plane;  /* bytes from `from` to the plane that will be read after it, or 0 */
    int64_t to_next_target; /* likewise, from `to` */
    bool is_out_of_place;
    bool streams; /* the rows of `to` start on cache lines, and will not be read soon */
} ColumnJob;

/* `to` may be `from`. */
typedef struct {
    const char *from;
    char *to;
    bool stream; /* `to` will not be read soon, so it should bypass the cache */
    bool
        is_far; /* `from` is the side to prefetch. Else it is in the cache, and `to` is that side */
    int64_t tile_pitch; /* if `from` is a row of a tiled plane, else 0 */
} RowJob;

enum { MOST_ROWS_AT_ONCE = 32 };

/* Only rows that split into squares of at least this side read tiles. */
enum { LEAST_SPLIT = 8 };

typedef struct Fft Fft;
struct Fft {
    int64_t at_once;  /* how many columns or rows it likes to do at once */
    bool keeps_modes; /* it heeds the shape's `kept_modes` */
    bool streams;     /* whole cache lines, if it is asked to */
    bool prefetches;  /* the cache lines that its columns will write */
    /* By one thread, before any works on the plane. What `job` points to must outlast the work. */
    void (*begin_plane)(Fft *fft, const ColumnJob *job);
    /* Columns `first` to first + count - 1, where count is at most `at_once`. */
    void (*columns)(Fft *fft, int thread, int64_t first, int64_t count);
    /* At most `at_once` rows. */
    void (*rows)(Fft *fft, int thread, const RowJob *jobs, int64_t count);
    void (*destroy)(Fft *fft);
    /* Like `columns`, but only copies, into the order that this engine reads fastest. That pays for
     * a plane that is transformed many times. Its rows must be evenly spaced. NULL if there is no
     * such order. */
    void (*pack)(Fft *fft, int64_t first, int64_t count);
    /* Columns can hand a plane to rows in tiles, as they have computed it, if the two agree on how
     * many columns a tile has. 0 if there are none. */
    int64_t tile_columns, tile_pitch;
    void (*list_tiled_rows)(const Fft *fft, char *tiles, char **rows);
};

/* Every way to make one returns NULL if memory has run out. */
Fft *fftw_engine_double(FftShape shape);
Fft *fftw_engine_single(FftShape shape);
bool has_fftw_engine(void); /* the drop-in goes without */

/* Makes a transform whose spectrum has only the modes that `line` keeps. It takes over `whole`,
 * which may be NULL. */
Fft *keeping_modes(Fft *whole, FftShape shape, Line line);

#endif
