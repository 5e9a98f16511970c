#include "payload.h"

#include "base/scramble.h"

#include <string.h>

uint64_t payload_key(int sender, int64_t buffer, int64_t measurement) {
    return scramble(scramble(scramble((uint64_t)sender) + (uint64_t)buffer) +
                    (uint64_t)measurement);
}

static uint64_t word_at(uint64_t key, int64_t offset) {
    return key + (uint64_t)offset * UINT64_C(0x9E3779B97F4A7C15);
}

static void fill(char *buffer, int64_t bytes, uint64_t key, uint64_t flip) {
    for (int64_t at = 0; at < bytes; at += 8) {
        uint64_t word = word_at(key, at) ^ flip;
        if (bytes - at >= 8)
            memcpy(buffer + at, &word, 8);
        else
            memcpy(buffer + at, &word, (size_t)(bytes - at));
    }
}

void payload_fill(char *buffer, int64_t bytes, uint64_t key) {
    fill(buffer, bytes, key, 0);
}

void payload_spoil(char *buffer, int64_t bytes, uint64_t key) {
    fill(buffer, bytes, key, UINT64_MAX);
}

bool payload_matches(const char *buffer, int64_t bytes, uint64_t key) {
    for (int64_t at = 0; at < bytes; at += 8) {
        uint64_t word = word_at(key, at);
        if (bytes - at >= 8 ? memcmp(buffer + at, &word, 8) != 0
                            : memcmp(buffer + at, &word, (size_t)(bytes - at)) != 0)
            return false;
    }
    return true;
}
