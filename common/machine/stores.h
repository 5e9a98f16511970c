/* Processor-specific control of stores. */
#ifndef FTBENCH_STORES_H
#define FTBENCH_STORES_H

#include <stdbool.h>
#include <stdint.h>

/* With `stream`, bypasses the cache where it can, which saves reading the old contents. */
void copy_bytes(char *to, const char *from, int64_t bytes, bool stream);

/* Starts to take these lines from other cores, so that stores will not wait for them one by one. */
void claim_lines(const char *start, int64_t bytes);

/* Orders this thread's streamed stores before whatever it does next. */
void fence_streams(void);

#endif
