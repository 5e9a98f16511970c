"""Judges a question. A side is faster if one of its variants, the witness, beats every variant that
might be the other side's best.

All those tests must succeed together, so they need no allowance for their number. The choice of the
witness does, so each variant that might have been chosen gets its share of the chance of an error.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series, shared_by
from ftbench.statistics.intervals import (
    FASTER,
    MARGIN,
    SLOWER,
    TIE,
    UNDECIDED,
    Difference,
    paired,
    unpaired,
)
from ftbench.statistics.medians import FEWEST_LAUNCHES
from ftbench.verdict.luck import ratio_without_luck
from ftbench.verdict.questions import QUESTIONS, Candidates, Question, candidates
from ftbench.verdict.sides import Side, logs, sides_of

TURNS, PAIRED, UNPAIRED, SIMULATED = "turns", "paired", "unpaired", "simulated"
PRECISION = math.log(1.02)  # that turns aim for, on either side of a main ratio
MOST_WITNESSES = 3  # beside the champion


class Pair(NamedTuple):
    a: Series
    b: Series
    difference: Difference
    method: str
    choices: int  # the variants that its witness was picked from, on the same launches


@dataclass(frozen=True)
class Case:
    """For one side: its witness against each rival. A lead is a lower bound, in logarithms."""

    sign: int  # 1 for side a, and -1 for b
    pairs: list[Pair]

    def rival_in(self, pair: Pair) -> Series:
        return pair.b if self.sign > 0 else pair.a

    def lead_in(self, pair: Pair) -> float:
        one = pair.difference
        return min(self.sign * end for end in one.ends) if one.has_interval else -math.inf

    @property
    def lead(self) -> float:
        return min(map(self.lead_in, self.pairs))

    @property
    def lead_so_far(self) -> float:
        """Over the rivals that have had enough launches."""
        return min(filter(math.isfinite, map(self.lead_in, self.pairs)), default=-math.inf)

    def short_of(self, lead: float) -> list[Pair]:
        return [pair for pair in self.pairs if self.lead_in(pair) <= lead]


@dataclass(frozen=True, eq=False)
class Answer:
    question: Question
    pair: Pair  # the one that it names
    cases: tuple[Case, Case]
    closest: tuple[Pair, Pair]  # of each case
    candidates: Candidates
    sides: tuple[Side, Side]

    @property
    def rivals(self) -> tuple[int, int]:
        """How many variants each side has."""
        return len(self.candidates), len(self.candidates[self.sides[0].champion])

    @property
    def fair_ratio(self) -> float:
        if self.sides[0].choices * self.sides[1].choices == 1:
            return self.ratio
        return ratio_without_luck(self.question, self.candidates, self.ratio)

    @property
    def a(self) -> Series:
        return self.pair.a

    @property
    def b(self) -> Series:
        return self.pair.b

    @property
    def seconds(self) -> tuple[float, float]:
        return self.question.seconds(self.a), self.question.seconds(self.b)

    @property
    def ratio(self) -> float:
        a, b = self.seconds
        return b / a

    @property
    def bounds(self) -> tuple[float, float]:
        """Of the ratio of the two sides' best variants, whichever they are. They may be open."""
        low, high = (math.exp(case.sign * case.lead) for case in self.cases)
        return min(low, self.ratio), max(high, self.ratio)

    @property
    def outcome(self) -> str:
        low, high = self.bounds
        if math.exp(-MARGIN) <= low and high <= math.exp(MARGIN):
            return TIE
        return FASTER if low > 1 else SLOWER if high < 1 else UNDECIDED

    @property
    def is_open(self) -> bool:
        return self.outcome == UNDECIDED

    @property
    def interval(self) -> tuple[float, float] | None:
        """A winner's has the bound towards 1, and the named pair's own at its far end. An open
        answer has none while it would look settled, for want of a rival's launches."""
        one, outcome = self.pair.difference, self.outcome
        if not one.has_interval:
            return None
        own = [math.exp(end) for end in one.ends]
        low, high = self.bounds
        if outcome == FASTER:
            return low, max(own[1], self.ratio)
        if outcome == SLOWER:
            return min(own[0], self.ratio), high
        low = low or min(own[0], self.ratio)
        high = high if math.isfinite(high) else max(own[1], self.ratio)
        looks_settled = low > 1 or high < 1 or max(high, 1 / low) <= math.exp(MARGIN)
        return None if outcome == UNDECIDED and looks_settled else (low, high)

    @property
    def obstacles(self) -> list[Pair]:
        """The other pairs that need more launches, once the named pair is settled."""
        own = self.pair.difference.outcome if self.is_open else UNDECIDED
        for_a, for_b = self.cases
        if own == TIE:
            return for_a.short_of(-MARGIN) + for_b.short_of(-MARGIN)
        return for_a.short_of(0) if own == FASTER else for_b.short_of(0) if own == SLOWER else []

    @property
    def leading_case(self) -> Case:
        return self.cases[self.ratio < 1]

    @property
    def imprecise_pairs(self) -> list[Pair]:
        """Those that keep a settled answer's interval wider than turns can make it."""
        (low, high), centre = self.interval or self.bounds, math.log(self.ratio)
        if self.pair.method != TURNS or max(high / self.ratio, self.ratio / low) <= math.exp(
            PRECISION
        ):
            return []
        beaten = {FASTER: -1, SLOWER: 1}.get(self.outcome)
        cases = (case for case in self.cases if case.sign != beaten)
        wide = [pair for case in cases for pair in case.short_of(case.sign * centre - PRECISION)]
        return wide or [self.pair]

    @property
    def launches_to_settle(self) -> int | None:
        if not self.is_open:
            return None
        pairs = self.obstacles or [self.pair]
        needs = [pair.difference.launches_to_settle() for pair in pairs]
        return max(filter(None, needs), default=None)


@dataclass(frozen=True)
class _Judge:
    question: Question
    is_simulated: bool

    def pair(self, a: Series, b: Series, choices: int) -> Pair:
        log_ratio = math.log(self.question.seconds(b) / self.question.seconds(a))
        if self.is_simulated:  # which has no noise
            return Pair(a, b, Difference(log_ratio, 1, 0, 0), SIMULATED, 1)
        shared, measure = shared_by(a, b), self.question.measure
        values = ((measure(first), measure(second)) for first, second in shared.pairs)
        differences = [math.log(second / first) for first, second in values if first and second]
        if not shared.in_turns and len(differences) < (most := min(len(a.samples), len(b.samples))):
            own = [logs(self.question, series.samples) for series in (a, b)]
            if all(own) and len(differences) < max(FEWEST_LAUNCHES, most / 2):
                return Pair(a, b, unpaired(own[0], own[1], choices), UNPAIRED, choices)
        if not differences:
            return Pair(a, b, Difference(log_ratio, 0), PAIRED, choices)
        method = TURNS if shared.in_turns else PAIRED
        return Pair(a, b, paired(differences, choices, shared.in_turns), method, choices)

    def cases(self, sign: int, side: Side, rivals: Side) -> Iterator[Case]:
        measured = (series for series in side.possible if series.is_measured)
        fastest = sorted(measured, key=self.question.seconds)[:MOST_WITNESSES]
        for witness in dict.fromkeys([side.champion, *fastest]):
            pairs = ((witness, r) if sign > 0 else (r, witness) for r in rivals.possible)
            yield Case(sign, [self.pair(*pair, side.choices) for pair in pairs])

    def closest(self, case: Case, rivals: Side) -> Pair:
        """The fastest rival that has had enough launches; else the champion."""

        def order(pair: Pair) -> tuple[bool, bool, float]:
            rival, is_early = case.rival_in(pair), not pair.difference.has_interval
            return is_early, is_early and rival is not rivals.champion, self.question.seconds(rival)

        return min(case.pairs, key=order)


def _strength(case: Case) -> tuple[bool, ...]:
    """A witness that is ahead so far matters more than one that is known to be level. Of equals the
    first stays, which is the champion, or the launches would be spread over many pairs."""
    so_far = case.lead_so_far
    return case.lead > 0, so_far > 0, case.lead >= -MARGIN, math.isfinite(so_far)


def _named(question: Question, cases: tuple[Case, Case], pairs: tuple[Pair, Pair]) -> Pair:
    """The leading side's witness, with its closest rival."""
    leads = [math.log(question.seconds(pair.b) / question.seconds(pair.a)) for pair in pairs]
    ranks = [
        (case.lead > 0, pair.difference.has_interval, case.sign * lead)
        for case, pair, lead in zip(cases, pairs, leads, strict=True)
    ]
    return pairs[ranks[1] > ranks[0]]


def answer(question: Question, scenario: Scenario, members: list[Series]) -> Answer | None:
    found = candidates(question, scenario, members)
    if not found:
        return None
    judge = _Judge(question, scenario.source == "simulated")
    a, b = sides_of(question, found)
    cases = max(judge.cases(1, a, b), key=_strength), max(judge.cases(-1, b, a), key=_strength)
    closest = judge.closest(cases[0], b), judge.closest(cases[1], a)
    return Answer(question, _named(question, cases, closest), cases, closest, found, (a, b))


def answers(
    scenario: Scenario, members: list[Series], questions: Sequence[Question] = QUESTIONS
) -> dict[str, Answer]:
    judged = (answer(question, scenario, members) for question in questions)
    return {one.question.name: one for one in judged if one}
