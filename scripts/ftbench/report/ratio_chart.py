"""The page's first chart: each answer's ratio with its interval, drawn by the page's own styles so
that it reads well at any width."""

import math
from typing import NamedTuple

from ftbench.statistics.intervals import MARGIN
from ftbench.verdict.answers import Answer

REACHES = (1.1, 1.25, 1.5, 2, 3, 5, 10, 100)  # of the axis, on either side of 1


class Mark(NamedTuple):
    """Places are percentages of the width."""

    answer: Answer
    point: float
    bar: tuple[float, float] | None


class RatioChart(NamedTuple):
    marks: list[Mark]
    tie: tuple[float, float]
    ends: tuple[str, str]


def ratio_chart(answers: list[Answer]) -> RatioChart:
    values = [value for one in answers for value in (one.ratio, *(one.interval or ()))]
    needed = max((max(value, 1 / value) for value in values), default=1)
    reach = next((reach for reach in REACHES if reach > needed), REACHES[-1])

    def place(value: float) -> float:
        return round(50 + 50 * max(-1, min(1, math.log(value, reach))), 2)

    marks = [
        Mark(
            one,
            place(one.ratio),
            (place(ends[0]), place(ends[1])) if (ends := one.interval) else None,
        )
        for one in answers
    ]
    tie = place(math.exp(-MARGIN)), place(math.exp(MARGIN))
    return RatioChart(marks, tie, (f"{1 / reach:.2g}", f"{reach:g}"))
