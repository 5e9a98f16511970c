"""The model of Czechowski et al. (2012), as printed: one transform of N = n^3 points on P ranks."""

import math

from ftbench.prediction.machine import Machine

WORD = 16  # bytes in a double complex
CACHE_CONSTANT = 6.3  # A, in equation 2
# A 3D torus carries an all-to-all at P to this power, times the link bandwidth.
TORUS_EXPONENTS = {"ideal-torus": 5 / 6, "torus": 2 / 3}


def equations(machine: Machine, elements: int, ranks: int) -> dict[str, float]:
    n, share = elements ** (1 / 3), WORD * elements / ranks
    passes_through_cache = max(math.log(n, max(2, machine.cache / WORD)), 1)
    on_one_link = WORD * elements / machine.link_bandwidth
    steps = math.log2(ranks)
    terms = {
        "(1) arithmetic": 3 * n**2 / ranks * 5 * n * math.log2(n) / machine.peak,
        "(2) memory": 3 * share * CACHE_CONSTANT * passes_through_cache / machine.memory_bandwidth,
        "(3) full network": 2 * on_one_link / ranks,
        "(4) ideal torus": on_one_link / ranks ** TORUS_EXPONENTS["ideal-torus"],
        "(5) bisection-bound torus": 2 * on_one_link / ranks ** TORUS_EXPONENTS["torus"],
        "(8) shuffle": 4 * share / machine.memory_bandwidth,
        "(9) I/O bus, each phase": 2 * share / machine.io_bandwidth,
        # From McClanahan et al., section 5.1.3.
        "binary exchange": 3 * steps * (machine.latency + share / machine.link_bandwidth),
    }
    return {name: value for name, value in terms.items() if value or "I/O" not in name}
