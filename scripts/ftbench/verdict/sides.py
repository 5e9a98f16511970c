"""Who stands for each side of a question, and which variants might still be a side's best."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable
from statistics import median, median_low
from typing import NamedTuple

from ftbench.series.series import Sample, Series
from ftbench.verdict.questions import Candidates, Question

# A variant cannot be its side's best if it was so far behind in each of its launches: a fixed
# factor if it had only one or two, which may be strays, and else so many times the noise.
HOPELESS_AT_ONCE, LEAST_HOPELESS, HOPELESS_NOISES = math.log(4), math.log(1.15), 3
USUAL_NOISE = 0.1


class Side(NamedTuple):
    champion: Series
    possible: list[Series]  # that might be its best
    choices: int  # the variants that the champion was chosen from


def logs(question: Question, samples: Iterable[Sample]) -> list[float]:
    return [math.log(value) for value in map(question.measure, samples) if value > 0]


def standing(question: Question, series: Series, rounds: float = math.inf) -> tuple[float, float]:
    """By the first `rounds` of screening. Survivors lead, as they share their rounds.
    Strays are slow, so of two middle launches the faster counts."""
    samples = [s for key, s in series.rounds.items() if not key.confirming and key.number < rounds]
    return -len(samples), median_low(logs(question, samples) or [math.inf])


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


def _possible(question: Question, side: list[Series]) -> list[Series]:
    leader = min(side, key=lambda series: (-len(series.samples), question.seconds(series)))
    usual = logs(question, leader.samples)
    if not usual:
        return side
    limit = max(LEAST_HOPELESS, HOPELESS_NOISES * _noise(usual))
    typical = math.exp(median(usual))

    def lag(sample: Sample) -> float:
        beside = leader.rounds.get(sample.round) if sample.round else None
        leaders = (question.measure(beside) if beside else 0) or typical
        return math.log((question.measure(sample) or leaders) / leaders)

    def is_hopeless(series: Series) -> bool:
        needed = limit if series.samples[2:] else max(limit, HOPELESS_AT_ONCE)
        return bool(series.samples) and all(lag(sample) > needed for sample in series.samples)

    return [series for series in side if series is leader or not is_hopeless(series)]


def sides_of(question: Question, found: Candidates, was_screened: bool) -> tuple[Side, Side]:
    """Where rivals must be alike, the sides are those of the champion's kind."""
    if was_screened:
        a, b = choose(found, functools.partial(standing, question))
    else:
        a, b = choose(found, lambda series: (series.is_disturbed, question.seconds(series)))
    own = [series for series, rivals in found.items() if rivals is found[a] or rivals == found[a]]
    lists = {id(rivals): rivals for rivals in found.values()}.values()
    return (
        Side(a, _possible(question, own), len(found)),
        Side(b, _possible(question, found[a]), len(set().union(*lists))),
    )
