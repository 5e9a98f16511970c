#ifndef FTBENCH_DUMP_H
#define FTBENCH_DUMP_H

#include "nas/field.h"
#include "runtime/job.h"

/* Collective. Writes a .npy file of complex128, on a file system that all ranks share. */
void dump_field(const Job *job, const Field *field, const char *path);

#endif
