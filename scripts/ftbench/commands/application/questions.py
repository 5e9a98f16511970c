"""What the launches of a user's own program show, on FFTW and on the drop-in."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ftbench.statistics.intervals import (
    FASTER,
    MARGIN,
    SLOWER,
    TIE,
    UNDECIDED,
    Difference,
    centre,
    paired,
)
from ftbench.verdict.luck import unflattered

FFTW, DEFAULTS = "FFTW", "drop-in"


@dataclass(frozen=True)
class Launch:
    variant: str  # FFTW, DEFAULTS, or a transport and an algorithm
    round: int
    date: str
    seconds: float
    # Of the rank that has the most.
    transform_seconds: float
    plan_seconds: float
    served: int
    passed: int


@dataclass(frozen=True)
class Question:
    name: str
    title: str
    measure: str  # a field of Launch
    is_a: Callable[[str], bool]
    is_b: Callable[[str], bool]


QUESTIONS = [
    Question(
        "application_total",
        "The drop-in against FFTW, in total time",
        "seconds",
        lambda name: name != FFTW,
        lambda name: name == FFTW,
    ),
    Question(
        "application_transforms",
        "The drop-in against FFTW, in transforms",
        "transform_seconds",
        lambda name: name != FFTW,
        lambda name: name == FFTW,
    ),
    Question(
        "one_sided",
        "One-sided against two-sided, in transforms",
        "transform_seconds",
        lambda name: name.startswith("rma "),
        lambda name: name.startswith("mpi "),
    ),
    Question(
        "overlap",
        "Overlapped against exchange, in transforms",
        "transform_seconds",
        lambda name: name.endswith((" slabs", " pencils", " chunks", " partitioned")),
        lambda name: name.endswith(" exchange"),
    ),
]


@dataclass(frozen=True)
class Finding:
    question: Question
    a: str
    b: str
    seconds: tuple[float, float]
    outcome: str
    interval: tuple[float, float] | None
    difference: Difference
    ratio_without_luck: float

    @property
    def ratio(self) -> float:
        return self.seconds[1] / self.seconds[0]


def logs_of(launches: Sequence[Launch], measure: str) -> dict[str, dict[int, float]]:
    """By variant and round."""
    logs: dict[str, dict[int, float]] = {}
    for launch in launches:
        seconds = max(getattr(launch, measure), 1e-9)
        logs.setdefault(launch.variant, {})[launch.round] = math.log(seconds)
    return logs


def times_of(launches: Sequence[Launch], measure: str) -> dict[str, float]:
    logs = logs_of(launches, measure)
    return {name: math.exp(centre(list(rounds.values()))) for name, rounds in logs.items()}


def _chosen_by_other_half(logs: dict[str, dict[int, float]], side: list[str]) -> list[float]:
    """Each half of the rounds measures the variant that the other half has found best."""
    halves = [
        {name: [log for number, log in logs[name].items() if number % 2 == parity] for name in side}
        for parity in (0, 1)
    ]
    values = []
    for choosing, measuring in (halves, halves[::-1]):
        scores = {name: centre(half or [math.inf]) for name, half in choosing.items()}
        values += measuring[min(side, key=scores.__getitem__)]
    return values


def _judge(question: Question, launches: Sequence[Launch]) -> Finding | None:
    logs, times = logs_of(launches, question.measure), times_of(launches, question.measure)
    ranked = sorted(times, key=times.__getitem__)
    side_a, side_b = ([*filter(test, ranked)] for test in (question.is_a, question.is_b))
    rounds = [*set.intersection(*map(set, logs.values()))]
    if not (side_a and side_b and rounds):
        return None

    def lead(one: str, other: str, choices: int) -> Difference:
        return paired([logs[other][key] - logs[one][key] for key in rounds], choices)

    def surest(own: list[str], rivals: list[str]) -> tuple[float, str]:
        """The lead that a side is sure of over every rival, and the variant that has it."""
        leads = {one: [lead(one, rival, len(own)) for rival in rivals] for one in own}
        least = {one: min(d.centre - d.radius for d in found) for one, found in leads.items()}
        witness = next((one for one in own if least[one] > 0), max(own, key=least.__getitem__))
        return least[witness], witness

    (lead_a, witness_a), (lead_b, witness_b) = surest(side_a, side_b), surest(side_b, side_a)
    a, b, outcome = side_a[0], side_b[0], UNDECIDED
    if min(lead_a, lead_b) >= -MARGIN:
        outcome = TIE
    elif lead_a > 0 and times[witness_a] < times[b]:
        a, outcome = witness_a, FASTER
    elif lead_b > 0 and times[witness_b] < times[a]:
        b, outcome = witness_b, SLOWER
    difference = lead(a, b, len(side_b if outcome == SLOWER else side_a))
    ratio, ends = times[b] / times[a], (lead_a, -lead_b)
    interval = None
    if max(map(abs, ends)) < 20:
        interval = min(ratio, math.exp(ends[0])), max(ratio, math.exp(ends[1]))
    fair_ratio = ratio
    if len({number % 2 for number in rounds}) == 2:
        halves = (_chosen_by_other_half(logs, side) for side in (side_a, side_b))
        fair_ratio = unflattered(ratio, *halves)
    return Finding(question, a, b, (times[a], times[b]), outcome, interval, difference, fair_ratio)


def findings(launches: Sequence[Launch]) -> list[Finding]:
    return [one for question in QUESTIONS if launches and (one := _judge(question, launches))]
