"""Makes a test program corrupt its data."""

FIRST_ITERATION = 4  # after the warm-up's two rounds and the forward transform
LAST_ITERATION = FIRST_ITERATION + 5


def strike(fault, round_number):
    return {"FAULT": fault, "FAULT_ROUND": str(round_number)}
