/* FFTW's plans as text, to share between ranks and between runs. */
#ifndef FTBENCH_WISDOM_H
#define FTBENCH_WISDOM_H

#include "base/error.h"

/* False if a stand-in for FFTW, such as MKL's, was loaded before it. */
bool wisdom_is_supported(void);

/* For free(), or NULL if memory has run out. */
char *wisdom_export(void);

/* Takes the lists that this FFTW can use. */
void wisdom_import(const char *text);

/* The same for a file, which may be missing. False if a list is damaged, which only costs planning
 * time. */
bool wisdom_load(const char *path);

/* Adds this process's plans to the file, and drops nothing from it but damaged lists. */
void wisdom_save(const char *path, Error *error);

const char *fftw_library_version(void);

#endif
