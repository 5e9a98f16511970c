"""The best of many looks better than it is. So each half of the launches measures the pair that
the other half chooses."""

import functools
import math

from ftbench.series.series import Series
from ftbench.statistics.intervals import centre
from ftbench.verdict.questions import Candidates, Question
from ftbench.verdict.sides import choose


def _half(question: Question, parity: int, series: Series) -> list[float]:
    return [
        series.steady_log(sample, seconds)
        for index, sample in enumerate(series.samples)
        if (sample.round.number if sample.round else index) % 2 == parity
        if (seconds := question.measure(sample))
    ]


def _score(question: Question, parity: int, series: Series) -> tuple[float]:
    return (centre(_half(question, parity, series) or [math.inf]),)


def ratio_without_luck(question: Question, found: Candidates, ratio: float) -> float:
    """Luck only flatters, so this is never further from 1 in the direction of `ratio`."""
    values: tuple[list[float], list[float]] = ([], [])
    for parity in (0, 1):
        pair = choose(found, functools.partial(_score, question, 1 - parity))
        for side, series in zip(values, pair, strict=True):
            if not (half := _half(question, parity, series)):
                return ratio
            side.extend(half)
    fitted = centre(values[1]) - centre(values[0])
    return ratio if fitted * math.log(ratio) > math.log(ratio) ** 2 else math.exp(fitted)
