/* Preloaded, it stops a program just before its draft takes the place of the file, and says so. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int rename(const char *old, const char *new) {
    if (strstr(old, ".part")) {
        puts("stalled");
        fflush(stdout);
        sleep(30);
    }
    return ((__typeof__(&rename))dlsym(RTLD_NEXT, "rename"))(old, new);
}
