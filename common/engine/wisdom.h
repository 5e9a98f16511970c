/* FFTW's plans as text, to share between ranks and between runs. */
#ifndef FTBENCH_WISDOM_H
#define FTBENCH_WISDOM_H

#include "base/error.h"

/* For free(), or NULL if memory has run out. */
char *wisdom_export(void);

/* False if the text is damaged, or from another FFTW. */
bool wisdom_import(const char *text);

/* The same for a file, which may be missing. A damaged one only costs planning time. */
bool wisdom_load(const char *path);

/* Adds this process's plans to the file. Of two runs at once, neither damages it. */
bool wisdom_save(const char *path, Error *error);

const char *fftw_library_version(void);

#endif
