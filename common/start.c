/* The main of every transport but UPC and GASNet, whose runtimes must start first. */
#include "transport.h"

int main(int argc, char **argv) {
    return program_main(argc, argv);
}
