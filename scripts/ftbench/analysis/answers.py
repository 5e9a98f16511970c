"""Judges a question: on its confirming rounds, or else on all launches, allowing for the choice."""

import functools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from statistics import median

from ftbench.analysis.intervals import UNDECIDED, Difference, centre, paired, unpaired
from ftbench.analysis.questions import QUESTIONS, Candidates, Question, candidates
from ftbench.analysis.scenarios import Scenario
from ftbench.analysis.series import Round, Sample, Series
from ftbench.analysis.statistics import FEWEST_LAUNCHES

CONFIRMED, PAIRED, UNPAIRED, SIMULATED = "confirmed", "paired", "unpaired", "simulated"


@dataclass(frozen=True)
class Answer:
    question: Question
    a: Series
    b: Series
    samples: tuple[list[Sample], list[Sample]]  # those of a and b that were judged
    difference: Difference
    log_ratio: float  # the difference's centre, less the luck of having been chosen
    method: str
    choices: int = 1

    @property
    def outcome(self) -> str:
        return self.difference.outcome

    @property
    def ratio(self) -> float:
        return math.exp(self.log_ratio)

    @property
    def interval(self) -> tuple[float, float] | None:
        middle, radius = self.difference.centre, self.difference.radius
        return (math.exp(middle - radius), math.exp(middle + radius)) if radius < 20 else None

    @property
    def seconds(self) -> tuple[float, float]:
        a, b = (median(map(self.question.measure, side)) for side in self.samples)
        return a, b

    @property
    def launches_to_settle(self) -> int | None:
        return self.difference.launches_to_settle(self.choices) if self.is_open else None

    @property
    def is_open(self) -> bool:
        return self.outcome == UNDECIDED


def logs(question: Question, samples: Iterable[Sample]) -> list[float]:
    return [math.log(value) for value in map(question.measure, samples) if value > 0]


def _differences(question: Question, a: list[Sample], b: list[Sample]) -> list[float]:
    return [y - x for x, y in zip(logs(question, a), logs(question, b), strict=True)]


def _side_by_side(
    question: Question, a: Series, b: Series, rounds: Iterable[Round]
) -> tuple[list[Sample], list[Sample]]:
    pairs = [(a.rounds[key], b.rounds[key]) for key in rounds if key in b.rounds]
    pairs = [pair for pair in pairs if min(map(question.measure, pair)) > 0]
    return [x for x, _ in pairs], [y for _, y in pairs]


def confirm(question: Question, a: Series, b: Series) -> Answer | None:
    """On the rounds that were launched for these two, after they had been chosen."""
    rounds = (
        key
        for key, sample in a.rounds.items()
        if sample.roles.get(question.name) == "a"
        and key in b.rounds
        and b.rounds[key].roles.get(question.name) == "b"
    )
    samples = _side_by_side(question, a, b, rounds)
    if not samples[0]:
        return None
    difference = paired(_differences(question, *samples))
    return Answer(question, a, b, samples, difference, difference.centre, CONFIRMED)


def _confirmed(question: Question, members: list[Series]) -> Answer | None:
    """A folder can hold several comparisons, as after a rebuild. The last one counts."""
    latest: dict[str, tuple[int, Series]] = {}
    for series in members:
        for sample in series.samples:
            role = sample.roles.get(question.name)
            if role in ("a", "b") and sample.position > latest.get(role, (0,))[0]:
                latest[role] = sample.position, series
    return confirm(question, latest["a"][1], latest["b"][1]) if len(latest) == 2 else None


def choose(
    found: Candidates, score: Callable[[Series], tuple[float, ...]]
) -> tuple[Series, Series]:
    score = functools.cache(score)
    a = min(found, key=score)
    return a, min(found[a], key=score)


def _half(series: Series, parity: int) -> list[Sample]:
    return [
        sample
        for index, sample in enumerate(series.samples)
        if (sample.round.number if sample.round else index) % 2 == parity
    ]


def _score(question: Question, samples: Iterable[Sample]) -> tuple[float]:
    return (centre(logs(question, samples) or [math.inf]),)


def _cross_fitted(question: Question, found: Candidates, is_paired: bool) -> float | None:
    """The best of many looks better than it is. So each half of the launches measures the pair
    that the other half chooses."""
    values: tuple[list[float], list[float]] = ([], [])
    for parity in (0, 1):
        other = functools.partial(_half, parity=1 - parity)
        a, b = choose(found, lambda series: _score(question, other(series)))  # noqa: B023
        samples = _half(a, parity), _half(b, parity)
        if is_paired:
            samples = _side_by_side(question, a, b, (s.round for s in samples[0] if s.round))
        for side, judged in zip(values, samples, strict=True):
            if not (half := logs(question, judged)):
                return None
            side.extend(half)
    if is_paired:
        return centre([y - x for x, y in zip(*values, strict=True)])
    return centre(values[1]) - centre(values[0])


def _corrected(question: Question, found: Candidates, was_screened: bool) -> Answer:
    """The interval holds for every pair at once, and so for the one that looks best."""
    choices = sum(map(len, found.values()))
    # Screening drops the losers after a launch or two.
    a, b = choose(
        found,
        lambda s: (was_screened and len(s.samples) < FEWEST_LAUNCHES, *_score(question, s.samples)),
    )
    samples = _side_by_side(question, a, b, a.rounds)
    fewest = min(len(a.samples), len(b.samples))
    is_paired = len(samples[0]) >= min(fewest, max(FEWEST_LAUNCHES, fewest / 2))
    if is_paired:
        difference = paired(_differences(question, *samples), choices)
    else:
        samples = a.samples, b.samples
        difference = unpaired(logs(question, a.samples), logs(question, b.samples), choices)
    fitted = None if was_screened or choices == 1 else _cross_fitted(question, found, is_paired)
    middle, radius = difference.centre, difference.radius
    log_ratio = middle
    if fitted is not None and not (fitted * middle > middle**2):  # luck only flatters
        log_ratio = min(max(fitted, middle - radius), middle + radius)
    method = PAIRED if is_paired else UNPAIRED
    return Answer(question, a, b, samples, difference, log_ratio, method, choices)


def answer(question: Question, scenario: Scenario, members: list[Series]) -> Answer | None:
    found = candidates(question, scenario, members)
    if not found:
        return None
    confirmed = _confirmed(question, members)
    if confirmed and confirmed.difference.launches >= FEWEST_LAUNCHES:
        return confirmed
    was_screened = any(key.confirming for series in members for key in series.rounds)
    corrected = _corrected(question, found, was_screened)
    if scenario.source == "simulated":  # which has no noise
        exact = replace(corrected.difference, error=0, radius=0)
        return replace(corrected, difference=exact, log_ratio=exact.centre, method=SIMULATED)
    return confirmed if confirmed and not corrected.interval else corrected


def answers(scenario: Scenario, members: list[Series]) -> dict[str, Answer]:
    judged = (answer(question, scenario, members) for question in QUESTIONS)
    return {one.question.name: one for one in judged if one}
