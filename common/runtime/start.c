/* The main of every runtime but UPC and GASNet, which must start first. */
#include "runtime/runtime.h"

int main(int argc, char **argv) {
    return program_main(argc, argv);
}
