#include "ftbench.h"

const char *ftb_status_text(ftb_status status) {
    switch (status) {
    case FTB_OK:
        return "success";
    case FTB_BAD_ARGUMENT:
        return "an argument is a null pointer, misaligned, or of the wrong kind";
    case FTB_BAD_SIZE:
        return "each size must be from 1 to 2^31 - 1, and their product at most 2^44";
    case FTB_BAD_OPTION:
        return "an option is unknown, has a bad value, or contradicts another";
    case FTB_RANKS_DISAGREE:
        return "the ranks disagree on the sizes, the options or the call";
    case FTB_UNSUPPORTED:
        return "this build, CPU or communication library cannot do what was asked";
    case FTB_NO_MEMORY:
        return "there is too little memory or shared heap";
    case FTB_FILE_ERROR:
        return "the wisdom file cannot be written";
    case FTB_RUNTIME_ERROR:
        return "the communication library failed, or has not been started";
    }
    return "not a status of this library";
}
