"""Who stands for each side of a question, and which variants might still be a side's best."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable
from statistics import median
from typing import NamedTuple

from ftbench.series.series import Sample, Series
from ftbench.verdict.questions import Candidates, Question

# A variant cannot be its side's best if it was so far behind in each of one, two, or more launches.
# Few plain ones may be strays, and many must also be behind by several times the noise.
HOPELESS_ALONE, HOPELESS_IN_TURNS, HOPELESS_NOISES = (4, 4, 1.15), (1.5, 1.15, 1.06), 3
USUAL_NOISE = 0.1
DOUBT = 0.06  # of a time from one launch in turns


class Side(NamedTuple):
    champion: Series
    possible: list[Series]  # that might be its best
    choices: int  # the variants that might have been its champion


def logs(question: Question, samples: Iterable[Sample]) -> list[float]:
    return [math.log(value) for value in map(question.measure, samples) if value > 0]


def choose(
    found: Candidates, score: Callable[[Series], tuple[float, ...]]
) -> tuple[Series, Series]:
    score = functools.cache(score)
    a = min(found, key=score)
    return a, min(found[a], key=score)


def _noise(values: list[float]) -> float:
    """A launch's standard deviation, from steps between launches, which drift hardly affects."""
    steps = [abs(second - first) for first, second in itertools.pairwise(values)]
    return median(steps) / 0.954 if len(steps) >= 4 else USUAL_NOISE


def _is_behind(lags: list[float], factors: tuple[float, ...], least: float = 0) -> bool:
    return bool(lags) and min(lags) > max(least, math.log(factors[min(len(lags), 3) - 1]))


def _possible(question: Question, side: list[Series]) -> list[Series]:
    leader = min(side, key=lambda series: (not series.is_measured, question.seconds(series)))
    usual = logs(question, leader.samples)
    if not usual:
        return side
    typical, noise = math.exp(median(usual)), _noise(usual)

    def lag(sample: Sample) -> float:
        beside = leader.rounds.get(sample.round) if sample.round else None
        leaders = (question.measure(beside) if beside else 0) or typical
        return math.log((question.measure(sample) or leaders) / leaders)

    def is_hopeless(series: Series) -> bool:
        if _is_behind([*map(lag, series.samples)], HOPELESS_ALONE, HOPELESS_NOISES * noise):
            return True
        if question.phases or not leader.drift_in_turns:  # a phase is far less steady
            return False
        in_turns = map(series.rounds.__getitem__, series.drift_in_turns)
        lags = [series.steady_log(one, one.seconds) - math.log(leader.seconds) for one in in_turns]
        return _is_behind(lags, HOPELESS_IN_TURNS)

    return [series for series in side if series is leader or not is_hopeless(series)]


def _side(question: Question, champion: Series, own: list[Series], every: list[Series]) -> Side:
    possible = _possible(question, own)
    return Side(champion, possible, len(possible) + len(every) - len(own))


def _standing(question: Question, series: Series) -> tuple[bool, float]:
    """In turns, one that has had few launches replaces a champion only by a clear lead. Or variants
    that are level would keep changing places, and each would start the question anew."""
    doubt = DOUBT / math.sqrt(len(series.drift_in_turns)) if series.drift_in_turns else 0
    return series.is_disturbed, question.seconds(series) * (1 + doubt)


def sides_of(question: Question, found: Candidates) -> tuple[Side, Side]:
    """Where rivals must be alike, the sides are those of the champion's kind."""
    a, b = choose(found, functools.partial(_standing, question))
    own = [series for series, rivals in found.items() if rivals is found[a] or rivals == found[a]]
    lists = {id(rivals): rivals for rivals in found.values()}.values()
    return _side(question, a, own, [*found]), _side(question, b, found[a], [*set().union(*lists)])
