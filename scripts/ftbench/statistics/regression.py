"""Whether a figure is slower than in its baselines.

Launches of different days are not paired, so the difference must pass a margin as well as the noise
of the launches. Several baselines show how much days differ, and may widen that margin.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median, stdev

from ftbench.statistics.intervals import variance_of_centre

SLOWER, FINE, UNCLEAR = "slower", "not slower", "unclear"
DEFAULT_MARGIN = 0.1
FEWEST_TO_CLEAR, FEWEST_TO_BLAME = 4, 6  # launches
ALARMS = 0.005  # the chance that noise alone raises one, among all figures of a check
DAYS_APART = 3  # standard deviations of the baselines
SUSPICIOUS = 2  # standard errors


def _squares(logs: Sequence[float]) -> tuple[float, int]:
    """Winsorised, and scaled as Yuen's are; and their degrees of freedom."""
    if len(logs) < 2:
        return 0, 0
    variance, freedom = variance_of_centre(logs)
    return variance * freedom * len(logs), freedom


@dataclass(frozen=True)
class Change:
    """In logarithms of a time, so that more is slower."""

    before: float
    now: float
    margin: float
    error: float  # of the difference
    baselines_error: float  # the part of it that no more launches can remove
    freedom: int
    launches: int

    @property
    def size(self) -> float:
        return self.now - self.before

    @property
    def is_suspicious(self) -> bool:
        return self.size > self.margin + SUSPICIOUS * self.error

    def limit(self, figures: int) -> float:
        """The least that counts as slower, in a check of so many figures."""
        from scipy.special import stdtrit  # slow to load

        if not self.freedom:
            return math.inf
        return self.margin + float(stdtrit(self.freedom, 1 - ALARMS / figures)) * self.error

    def outcome(self, figures: int, is_final: bool) -> str:
        if self.launches < FEWEST_TO_CLEAR:
            return UNCLEAR
        if self.size > self.limit(figures) and (is_final or self.launches >= FEWEST_TO_BLAME):
            return SLOWER
        if is_final:
            return UNCLEAR if self.is_suspicious else FINE
        own_error = math.sqrt(max(0, self.error**2 - self.baselines_error**2))
        is_clear = self.size + own_error <= self.margin + SUSPICIOUS * self.baselines_error
        return FINE if is_clear else UNCLEAR


def change_between(
    baselines: Sequence[Sequence[float]], now: Sequence[float], margin: float
) -> Change:
    """Each is a list of launches' logarithms, and `margin` is a share such as 0.1."""
    days = [median(launches) for launches in baselines]
    parts = [_squares(launches) for launches in (*baselines, now)]
    freedom = sum(count for _, count in parts)
    variance = sum(squares for squares, _ in parts) / freedom if freedom else math.inf
    of_baselines = variance * sum(1 / len(launches) for launches in baselines) / len(days) ** 2
    return Change(
        before=fmean(days),
        now=median(now),
        margin=max(math.log1p(margin), DAYS_APART * stdev(days) if days[1:] else 0),
        error=math.sqrt(of_baselines + variance / len(now)),
        baselines_error=math.sqrt(of_baselines),
        freedom=freedom,
        launches=len(now),
    )
