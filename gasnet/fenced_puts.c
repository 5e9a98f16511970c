/* With several cards in a node, the ibv conduit may call a put complete before it has landed
 * (GASNet bug 3447). Its remedy may be off by default, and is read as GASNet starts: in UPC, before
 * main. So this turns it on as the program is loaded, unless the user has chosen. */
#include <stdlib.h>

/* Only a GASNet that was built for several cards has it. */
extern int gasnetc_use_fenced_puts __attribute__((weak));

__attribute__((constructor)) static void fence_puts(void) {
    if (&gasnetc_use_fenced_puts)
        setenv("GASNET_USE_FENCED_PUTS", "1", 0);
}
