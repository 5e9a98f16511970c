"""Medians with distribution-free intervals, for tables and error bars."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass

from ftbench.units import figure_text

FEWEST_LAUNCHES = 6
FEWEST_IN_TURNS = 3  # launches. There a stray falls on one turn of many, or is taken again
HELD, NOT_HELD, UNDECIDED = "held", "not held", "undecided"


@dataclass(frozen=True)
class Estimate:
    median: float
    low: float  # NaN where there is no interval
    high: float
    count: int

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low)

    def scaled(self, factor: float) -> "Estimate":
        return Estimate(self.median * factor, self.low * factor, self.high * factor, self.count)

    def text(self, unit: str) -> str:
        interval = (
            f" ({figure_text(self.low)} to {figure_text(self.high)})" if self.has_interval else ""
        )
        return f"{figure_text(self.median)}{unit}{interval}"


@functools.cache
def _dropped(count: int) -> int:
    """How many samples can go from each end, with 95% confidence left. -1 if even none cannot."""
    from scipy.special import bdtr  # slow to load, and few launches never need it

    dropped = max(-1, int(count / 2 - math.sqrt(count)) - 2)
    while bdtr(dropped + 1, count, 0.5) <= 0.025:
        dropped += 1
    return dropped


def estimate(samples: Iterable[float]) -> Estimate:
    ordered = sorted(samples)
    count = len(ordered)
    median = (ordered[count // 2] + ordered[(count - 1) // 2]) / 2
    if count < FEWEST_LAUNCHES:
        return Estimate(median, math.nan, math.nan, count)
    return Estimate(median, ordered[_dropped(count)], ordered[-1 - _dropped(count)], count)


def ratio(a: Estimate, b: Estimate) -> Estimate:
    """Its interval excludes 1 exactly when the two intervals part."""
    return Estimate(a.median / b.median, a.low / b.high, a.high / b.low, min(a.count, b.count))


def judge(low: float, high: float, threshold: float) -> str:
    """Whether a value in that interval exceeds the threshold."""
    return HELD if low > threshold else NOT_HELD if high < threshold else UNDECIDED
