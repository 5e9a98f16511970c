/* The real FFTW of one precision. */
#ifndef FTBENCH_DROPIN_FFTW_H
#define FTBENCH_DROPIN_FFTW_H

#include "layout.h"

typedef struct {
    int real_bytes;
    const char *executor, *destroyer; /* the names of the serial calls that MPI plans go to */
    void *(*plan)(const Request *request);
    void (*execute)(void *plan, Family family, void *in, void *out);
    void *(*plan_nothing)(void);
    void *(*plan_rows)(const Request *request, const Rows *rows);
    void (*execute_rows)(void *rows, Family family, void *in, void *out);
    void (*destroy)(void *plan);
    int (*threads)(void); /* that the program has asked for */
} Fftw;

extern const Fftw real_fftw_double, real_fftw_single;

#endif
