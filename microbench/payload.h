/* Buffer contents that tell sender, place and measurement apart. */
#ifndef FTBENCH_PAYLOAD_H
#define FTBENCH_PAYLOAD_H

#include <stdbool.h>
#include <stdint.h>

uint64_t payload_key(int sender, int64_t buffer, int64_t measurement);
void payload_fill(char *buffer, int64_t bytes, uint64_t key);
/* Makes every byte differ from the payload, so that even one byte cannot pass by luck. */
void payload_spoil(char *buffer, int64_t bytes, uint64_t key);
bool payload_matches(const char *buffer, int64_t bytes, uint64_t key);

#endif
