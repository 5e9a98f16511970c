"""Intervals for a difference of log times that hold however often they are looked at.

The estimate is a trimmed mean, with Yuen's standard error, so that a stray launch moves it little.
Student's quantile would hold for one look only. Its place is taken by the t at which the Bayes
factor of a normal prior on the effect size reaches 1/alpha: that factor is a martingale, and by
Ville's inequality it ever gets so far with probability alpha at most.

In turns, a ratio may itself jump between two values, as when a virtual machine gets other cores.
That spread would hide a side that wins every round, so a sign test of the same kind may bound it.
"""

import bisect
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from ftbench.statistics.medians import FEWEST_IN_TURNS, FEWEST_LAUNCHES

ALPHA = 0.05
MARGIN = math.log(1.03)
FASTER, SLOWER, TIE, UNDECIDED = "faster", "slower", "tie", "undecided"
# Weights, by the prior's variance. The wide one lets a few launches settle a plain difference.
PRIORS = {1.0: 0.85, 100.0: 0.15}
PRIORS_IN_TURNS = {2.0: 0.4, 50.0: 0.6}  # where the same difference is many more times the noise
SIGNS_SHARE = 0.1  # of alpha
MOST_LAUNCHES = 100_000


def trimmed_count(count: int) -> int:
    """From each end: a fifth, but fewer where degrees of freedom are scarce."""
    return max(0, count - 4) // 5


def centre(values: Sequence[float]) -> float:
    cut = trimmed_count(len(values))
    kept = sorted(values)[cut : len(values) - cut]
    return sum(kept) / len(kept)


def variance_of_centre(values: Sequence[float]) -> tuple[float, int]:
    """Also its degrees of freedom."""
    count, cut = len(values), trimmed_count(len(values))
    kept = sorted(values)[cut : count - cut]
    winsorised = kept + [kept[0], kept[-1]] * cut
    mean = sum(winsorised) / count
    squares = sum((value - mean) ** 2 for value in winsorised)
    return squares / (len(kept) * (len(kept) - 1)), len(kept) - 1


@functools.cache
def critical_t(size: float, freedom: int, alpha: float, in_turns: bool = False) -> float:
    from scipy.optimize import brentq  # slow to load, and few launches never need it

    def excess(t: float) -> float:
        factor = 0.0
        for variance, weight in (PRIORS_IN_TURNS if in_turns else PRIORS).items():
            spread = 1 + size * variance
            growth = math.log1p(t * t / freedom) - math.log1p(t * t / freedom / spread)
            factor += weight * math.exp(min(700, (freedom + 1) / 2 * growth)) / math.sqrt(spread)
        return math.log(factor * alpha)

    return float(brentq(excess, 0, 1e4)) if excess(1e4) > 0 else math.inf


def _t_for(count: int, freedom: int, choices: float, in_turns: bool) -> float:
    return critical_t(count, freedom, ALPHA / choices * (1 - SIGNS_SHARE * in_turns), in_turns)


def _exceptions_allowed(count: int, alpha: float) -> int:
    """How many of so many signs may differ from the rest, if their Bayes factor against a fair coin
    is to reach 1/alpha under Jeffreys' prior. -1 if even none may."""

    def log_factor(few: int) -> float:
        beta = math.lgamma(few + 0.5) + math.lgamma(count - few + 0.5) - math.lgamma(count + 1)
        return count * math.log(2) + beta - math.log(math.pi)

    return bisect.bisect(range(count // 2), math.log(alpha), key=lambda few: -log_factor(few)) - 1


def _bound_by_signs(differences: Sequence[float], alpha: float) -> float:
    """Their median is at least so far from 0, on that side. Or 0, if its side is not known."""
    ordered, few = sorted(differences), _exceptions_allowed(len(differences), alpha)
    return 0 if few < 0 else max(0, ordered[few]) + min(0, ordered[-1 - few])


@dataclass(frozen=True)
class Difference:
    """log(b) - log(a)."""

    centre: float
    launches: int  # of each side
    error: float = math.nan
    radius: float = math.inf
    choices: float = 1  # its share of the chance of an error is one in so many
    in_turns: bool = False
    by_signs: float = 0

    @property
    def ends(self) -> tuple[float, float]:
        low, high = self.centre - self.radius, self.centre + self.radius
        if self.by_signs > 0:
            return max(low, min(self.by_signs, self.centre)), high
        return low, min(high, max(self.by_signs, self.centre)) if self.by_signs else high

    @property
    def has_interval(self) -> bool:
        return self.radius < 20

    @property
    def outcome(self) -> str:
        low, high = self.ends
        if max(-low, high) <= MARGIN:
            return TIE
        return FASTER if low > 0 else SLOWER if high < 0 else UNDECIDED

    def launches_to_settle(self) -> int | None:
        """Of each side and in all, if the estimate and the noise stay as they are. The sign test
        may settle it sooner."""
        if math.isnan(self.error):
            return None
        wanted = max(abs(self.centre), MARGIN - abs(self.centre))
        count = self.launches + 1
        while count < MOST_LAUNCHES:
            freedom = count - 2 * trimmed_count(count) - 1
            error = self.error * math.sqrt(self.launches / count)
            if _t_for(count, freedom, self.choices, self.in_turns) * error < wanted:
                break
            count += 1 + count // 10
        return min(count, MOST_LAUNCHES)


def _radius(t: float, error: float) -> float:
    return t * error if math.isfinite(t) else math.inf


def radius_of_centre(values: Sequence[float]) -> float:
    """For one look."""
    from scipy.special import stdtrit  # slow to load

    variance, freedom = variance_of_centre(values)
    return float(stdtrit(freedom, 1 - ALPHA / 2)) * math.sqrt(variance)


def paired(differences: Sequence[float], choices: float = 1, in_turns: bool = False) -> Difference:
    count = len(differences)
    if count < (FEWEST_IN_TURNS if in_turns else FEWEST_LAUNCHES):
        return Difference(centre(differences), count)
    variance, freedom = variance_of_centre(differences)
    error = math.sqrt(variance)
    by_signs = _bound_by_signs(differences, ALPHA / choices * SIGNS_SHARE) if in_turns else 0
    radius = _radius(_t_for(count, freedom, choices, in_turns), error)
    return Difference(centre(differences), count, error, radius, choices, in_turns, by_signs)


def unpaired(a: Sequence[float], b: Sequence[float], choices: float = 1) -> Difference:
    count, difference = min(len(a), len(b)), centre(b) - centre(a)
    if count < FEWEST_LAUNCHES:
        return Difference(difference, count)
    sides = [variance_of_centre(a), variance_of_centre(b)]
    variance = sum(part for part, _ in sides)
    shares = sum(((part / variance) ** 2 if variance else 1) / freedom for part, freedom in sides)
    t = critical_t(len(a) * len(b) / (len(a) + len(b)), int(1 / shares + 1e-9), ALPHA / choices)
    error = math.sqrt(variance)
    return Difference(difference, count, error, _radius(t, error), choices)
