"""The best of many looks better than it is. So each half of the launches measures the pair that
the other half chooses."""

import functools
import math

from ftbench.series.series import Sample, Series
from ftbench.statistics.intervals import centre
from ftbench.verdict.questions import Candidates, Question
from ftbench.verdict.sides import choose, logs


def _half(series: Series, parity: int) -> list[Sample]:
    return [
        sample
        for index, sample in enumerate(series.samples)
        if (sample.round.number if sample.round else index) % 2 == parity
    ]


def _score(question: Question, parity: int, series: Series) -> tuple[float]:
    return (centre(logs(question, _half(series, parity)) or [math.inf]),)


def unflattered(ratio: float, a: list[float], b: list[float]) -> float:
    """From the logarithms that the halves have measured. Luck only flatters, so this is never
    further from 1 in the direction of `ratio`."""
    fitted = centre(b) - centre(a)
    return ratio if fitted * math.log(ratio) > math.log(ratio) ** 2 else math.exp(fitted)


def ratio_without_luck(question: Question, found: Candidates, ratio: float) -> float:
    values: tuple[list[float], list[float]] = ([], [])
    for parity in (0, 1):
        pair = choose(found, functools.partial(_score, question, 1 - parity))
        for side, series in zip(values, pair, strict=True):
            if not (half := logs(question, _half(series, parity))):
                return ratio
            side.extend(half)
    return unflattered(ratio, *values)
