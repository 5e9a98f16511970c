/* FFTW's plans, shared between ranks and between runs. */
#ifndef FTBENCH_WISDOM_H
#define FTBENCH_WISDOM_H

#include "job/job.h"

/* A missing or damaged file only costs planning time. */
void wisdom_load(const char *path);

/* Adds this process's plans to the file. Of two runs at once, neither damages it. */
bool wisdom_save(const char *path, Error *error);

/* Collective. Gives every rank the plans of rank 0, so that they all compute alike. */
void wisdom_share(const Job *job);

const char *fftw_library_version(void);

#endif
