/* The main of every transport but UPC, whose runtime needs one written in UPC. */
#include "transport.h"

int main(int argc, char **argv) {
    return program_main(argc, argv);
}
