/* Flips the last bit of every source buffer, so that the library really delivers a wrong payload.
 */
#include <stdint.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker fixes these names
void __real_payload_fill(char *buffer, int64_t bytes, uint64_t key);

void __wrap_payload_fill(char *buffer, int64_t bytes, uint64_t key) {
    __real_payload_fill(buffer, bytes, key);
    buffer[bytes - 1] ^= 1;
}
// NOLINTEND(bugprone-reserved-identifier)
