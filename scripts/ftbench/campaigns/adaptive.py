"""Spends a budget of time on a comparison. Each round launches what is needed most."""

import itertools
import math
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from ftbench.campaigns.priorities import (
    by_need,
    is_contender,
    is_curve,
    is_ft_flood,
    names_of,
    with_overlap,
)
from ftbench.launching.runs import Run
from ftbench.records.types import ApplicationRecord, FtRecord, Record
from ftbench.series.groups import Groups, Pool
from ftbench.series.rankings import papers_cells
from ftbench.series.scenarios import Scenario
from ftbench.series.series import Series, shared_by
from ftbench.series.variants import OVERLAPPED
from ftbench.statistics.intervals import FASTER
from ftbench.statistics.medians import FEWEST_LAUNCHES
from ftbench.units import duration_text
from ftbench.verdict.answers import Answer, answer
from ftbench.verdict.inquiry import is_worth_asking, wanted_pairs
from ftbench.verdict.questions import FASTER_SIDES, MAIN, NAMED, QUESTIONS, Question, may_have_rdma
from ftbench.wording import counted

# The shares of the budget by which what is not essential must have had its first launch, and the
# launches for its cell of the table.
FIRST_ROUND, TABLE = 0.35, 0.5
CURVES = 0.15  # likewise, for microbenchmarks that come first
PATIENCE = 40  # rounds, after which an open question shares them with the next in priority
MOST_PAIRS = 8  # of a question in a round, so that a budget can end it in time
LEADERS = 6  # variants that get a control, or intervals where there is no question
MOST_FAILURES = 3  # of a contender, before its questions are given up
MOST_DISTURBED, MOST_DISTURBED_ROUNDS = 12, 2  # in a row, before the comparison gives up


class Launcher(Protocol):
    """See Conductor."""

    def resume(self) -> list[Record]: ...
    def can_run(self, run: Run) -> bool: ...
    def expected_seconds(self, run: Run) -> float: ...
    def fit_in_a_round(self, runs: list[Run]) -> bool: ...
    def carry_out(self, runs: list[Run]) -> dict[Run, list[Record]]: ...
    def leave_out(self, skipped: dict[Run, list[str]]) -> None: ...


class Need(NamedTuple):
    """Variants that must run in the same round, by a share of the budget."""

    purpose: str
    variants: tuple[Run, ...]
    share: float = 1
    answer: Answer | None = None  # so far

    @property
    def text(self) -> str:
        return f"'{self.answer.question.title}'" if self.answer else self.purpose

    @property
    def is_main(self) -> bool:
        """UPC against MPI is mostly settled along with one-sided against two-sided."""
        return self.purpose != "upc_against_mpi"

    @property
    def is_urgent(self) -> bool:
        return self.is_main and bool(self.answer and self.answer.is_open)


def _timed_seconds(records: list[Record]) -> float:
    own = (sum(one.seconds) if isinstance(one, FtRecord) else 0 for one in records)
    return sum(own) + sum(one.seconds for one in records if isinstance(one, ApplicationRecord))


@dataclass
class _Comparison:
    variants: list[Run]  # the most needed first
    essential: set[Run]
    questions: Sequence[Question]
    launcher: Launcher
    clock: Callable[[], float]
    start: float
    budget: float
    is_default: bool
    shuffler: random.Random
    opens_with_curves: bool
    pool: Pool = field(default_factory=lambda: Pool(is_one_campaign=True))
    groups: Groups = field(default_factory=dict)
    judged: dict[Question, dict[Scenario, Answer]] = field(default_factory=dict)  # of these groups
    runs: dict[Series, Run] = field(default_factory=dict)
    launches: Counter[Run] = field(default_factory=Counter)
    failures: Counter[Run] = field(default_factory=Counter)
    costs: dict[Run, float] = field(default_factory=dict)  # seconds, launcher included
    factors: dict[str, float] = field(default_factory=dict)  # costs over estimates, by benchmark
    rounds: Counter[Question] = field(default_factory=Counter)
    next_round: int = 0
    disturbed: list[int] = field(default_factory=list)  # the launches of the last such rounds

    @property
    def elapsed(self) -> float:
        return self.clock() - self.start

    def _keep(self, variant: Run, records: list[Record]) -> None:
        self.launches[variant] += 1
        self.failures[variant] += not records
        for series in filter(None, map(self.pool.add, records)):
            self.runs[series] = variant

    def resume(self) -> None:
        stored: dict[str, list[Record]] = {}
        for record in self.launcher.resume():
            stored.setdefault(record.run, []).append(record)
        numbers = sorted({own[0].round or 0 for own in stored.values()})
        for number, variant in itertools.product(numbers, self.variants):
            if records := stored.get(replace(variant, launch=number).id):
                self._keep(variant, records)
                self.costs.setdefault(variant, 1 + 1.5 * _timed_seconds(records))
        self.next_round = max(numbers, default=-1) + 1
        if done := self.launches.total():
            print(f"Resuming after {counted(done, 'launch')}", file=sys.stderr)

    def _cost(self, variant: Run) -> float:
        """One with no launch yet is taken to be as far from its estimate as its like were."""
        if variant in self.costs:
            return self.costs[variant]
        return self.factors.get(variant.benchmark, 1) * self.launcher.expected_seconds(variant)

    def _factor(self, benchmark: str) -> float:
        alike = {run: cost for run, cost in self.costs.items() if run.benchmark == benchmark}
        return sum(alike.values()) / sum(map(self.launcher.expected_seconds, alike))

    def _works(self, variant: Run) -> bool:
        if not self.launcher.can_run(variant):
            self.failures[variant] = MOST_FAILURES
        return self.failures[variant] < MOST_FAILURES

    def _round_for(self, needs: Iterable[Need]) -> list[Need]:
        """As many as there is time and memory for. The first may have to do without turns."""
        met: list[Need] = []
        chosen: list[Run] = []
        for need in needs:
            more = list(dict.fromkeys([*chosen, *need.variants]))
            is_in_time = self.elapsed + sum(map(self._cost, more)) <= need.share * self.budget
            # However small the budget is, one transform runs.
            is_first = not (met or is_curve(more[0])) and all(map(is_curve, self.launches))
            if not (is_in_time or is_first):
                continue
            if all(map(self._works, need.variants)) and (
                not met or self.launcher.fit_in_a_round(more)
            ):
                met.append(need)
                chosen = more
        return met

    def _launch(self, needs: list[Need]) -> None:
        variants = list(dict.fromkeys(variant for need in needs for variant in need.variants))
        if self.next_round:
            self.shuffler.shuffle(variants)
        runs = [replace(variant, launch=self.next_round) for variant in variants]
        self.next_round += 1
        self.rounds.update({need.answer.question for need in needs if need.answer})
        purposes = ", ".join(dict.fromkeys(need.text for need in needs))
        heading = f"[{duration_text(self.elapsed)}] Round {self.next_round}, for {purposes}:"
        print(heading, *runs, sep="\n    ", file=sys.stderr, flush=True)
        before = self.elapsed
        found = self.launcher.carry_out(runs)
        timed = {run: _timed_seconds(records) for run, records in found.items()}
        untimed = max(0, self.elapsed - before - sum(timed.values())) / len(runs)
        for run, records in found.items():
            self.costs[run.variant] = timed[run] + untimed
            self._keep(run.variant, records)
        is_in_vain = all(own and own[-1].is_set_aside for own in found.values())
        self.disturbed = [*self.disturbed, len(runs)] if is_in_vain else []

    def _first_launches(self, wanted: Callable[[Run], bool], share: float) -> Iterator[Need]:
        """A default budget has room for all."""
        for variant in (one for one in self.variants if not self.launches[one] and wanted(one)):
            own = math.inf if self.is_default else 1 if variant in self.essential else share
            beside = [with_overlap(variant)] * bool(variant.option("overlap"))
            yield Need("first launches", (variant, *beside), own)

    def _lacks_launches(self, *side_by_side: Series) -> bool:
        """Launches that keep being disturbed, or go to another series, would never end this."""
        first, last = side_by_side[0], side_by_side[-1]
        is_done = first.is_measured if first is last else shared_by(first, last).suffices
        return not is_done and self.launches[self.runs[last]] < 2 * FEWEST_LAUNCHES

    def _nearly_settled_columns(self) -> Iterator[tuple[Series, Series]]:
        for one in self._answers(FASTER_SIDES.__contains__):
            if (one.launches_to_settle or math.inf) <= FEWEST_LAUNCHES:
                pair = wanted_pairs(one)[0]
                if min(self.launches[self.runs[series]] for series in pair) < FEWEST_LAUNCHES:
                    yield pair

    def _cells(self) -> Iterator[Need]:
        """Each cell of the paper's table needs an interval, and one against MPI's of its column."""
        columns = []
        for scenario, members in self.groups.items():
            rows = papers_cells(members)
            columns += [(rows[0].get(name, one), one) for row in rows for name, one in row.items()]
            main = (one for one in self.questions if one.priority == MAIN)
            if scenario.grid and not any(scenario in self._judge(one) for one in main):
                columns += [(one, one) for one in members[:LEADERS] if one.variant.is_plain]
        columns = [column for column in columns if self._lacks_launches(*column)]
        needs = [
            Need("the table", pair, 1 if self.essential >= {*pair} else TABLE)
            for column in [*columns, *self._nearly_settled_columns()]
            if (pair := tuple(dict.fromkeys(map(self.runs.__getitem__, column))))
        ]
        self.shuffler.shuffle(needs)
        yield from sorted(
            needs, key=lambda n: (-n.share, -len(n.variants), self.launches[n.variants[-1]])
        )

    def _look(self) -> None:
        self.groups, self.judged = self.pool.groups(), {}
        self.factors = {kind: self._factor(kind) for kind in {r.benchmark for r in self.costs}}

    def _judge(self, question: Question) -> dict[Scenario, Answer]:
        """Only the answers that are worth more launches."""
        if question not in self.judged:
            self.judged[question] = {
                scenario: found
                for scenario, members in self.groups.items()
                if members[0].counted and (found := answer(question, scenario, members))
                if is_worth_asking(scenario, found)
            }
        return self.judged[question]

    def _answers(self, wanted: Callable[[Question], bool]) -> list[Answer]:
        judged = [self._judge(question) for question in self.questions if wanted(question)]
        return [own[scenario] for scenario in self.groups for own in judged if scenario in own]

    def _questions(self, urgency: int) -> list[Need]:
        """Each one's most needed pair comes before any one's second."""
        needs = [
            (place, Need(one.question.name, (self.runs[a], self.runs[b]), 1, one))
            for one in self._answers(lambda q: q.priority + self.rounds[q] // PATIENCE == urgency)
            for place, (a, b) in enumerate(list(dict.fromkeys(wanted_pairs(one)))[:MOST_PAIRS])
        ]
        return [need for _, need in sorted(needs, key=lambda pair: pair[0])]

    def _is_worth_a_launch(self) -> Callable[[Run], bool]:
        """Without overlap a slow variant can take hours, so only the leaders get that control. Only
        the contenders' own bandwidth explains an answer."""
        leaders: set[Run] = set()
        for members in self.groups.values():
            own = [s for s in members if s.variant.is_plain and s.variant.algorithm in OVERLAPPED]
            leaders |= {self.runs[series] for series in own[:LEADERS]}
        main = self._answers(lambda question: question.priority == MAIN)
        sites = {(r.program, r.placement) for a in main for r in (self.runs[a.a], self.runs[a.b])}
        return lambda run: (
            (run.program.ft, run.placement) in sites
            if is_ft_flood(run)
            else not run.option("overlap") or with_overlap(run) in leaders
        )

    def _curves_on_rdma(self) -> Iterator[Need]:
        """The paper's claims for the microbenchmarks need their intervals."""
        for scenario, one in self._judge(NAMED["one_sided"]).items():
            if may_have_rdma(scenario, one.a):
                sites = {(r.program, r.placement) for r in (self.runs[one.a], self.runs[one.b])}
                yield from (
                    Need("the microbenchmarks", (run,))
                    for run in self.variants
                    if is_curve(run) and (run.program.ft, run.placement) in sites
                    if self.launches[run] < FEWEST_LAUNCHES
                )

    def _controls_of_gains(self) -> Iterator[Need]:
        """On a network, to show that a gain comes from overlap matters more than its last digit."""
        controls = {with_overlap(run): run for run in self.variants if run.option("overlap")}
        for scenario, gain in self._judge(NAMED["overlap"]).items() if controls else ():
            control = controls.get(self.runs[gain.a])
            if control and gain.outcome == FASTER and (scenario.nodes > 1 or scenario.link):
                alone = self._judge(NAMED["overlap_alone"]).get(scenario)
                if (not alone or alone.is_open) and self.launches[control] < 2 * FEWEST_LAUNCHES:
                    yield Need("the control", (self.runs[gain.a], control))

    def _stages(self) -> Iterator[Iterable[Need]]:
        """In the order of their claim to the next round."""
        self._look()
        if self.opens_with_curves:
            yield self._first_launches(is_curve, CURVES)
        if first := self._round_for(self._first_launches(is_contender, FIRST_ROUND)):
            yield [*first, *self._cells()]
        untried = [run for run in self.variants if not (self.launches[run] or self.failures[run])]
        is_worth = self._is_worth_a_launch() if untried else bool
        yield self._first_launches(
            lambda run: run.benchmark == "net" and is_worth(run), FIRST_ROUND
        )
        if self.is_default:
            yield self._first_launches(is_worth, 1)
            self.budget, self.is_default = max(self.budget, 2 * self.elapsed), False
        main = self._questions(MAIN)
        urgent = (need for need in main if need.is_urgent)
        for needs in map(self._round_for, (self._cells(), urgent, self._controls_of_gains())):
            # A pair costs half as much while one of the two runs anyway.
            chosen = {variant for need in needs for variant in need.variants}
            yield needs + [need for need in main if chosen & {*need.variants} and need.is_main]
        yield main
        yield self._first_launches(is_worth, 1)
        last = max(one.priority + self.rounds[one] // PATIENCE for one in self.questions)
        yield from map(self._questions, range(MAIN + 1, last + 1))
        yield self._curves_on_rdma()

    def spend(self) -> None:
        while sum(self.disturbed) < MOST_DISTURBED or len(self.disturbed) < MOST_DISTURBED_ROUNDS:
            if not (needs := next(filter(None, map(self._round_for, self._stages())), None)):
                return
            self._launch(needs)

    def name_what_is_left_out(self) -> None:
        self._look()
        is_worth, skipped = self._is_worth_a_launch(), {}
        for first in {run.placement: run for run in self.variants if is_contender(run)}.values():
            own = [run for run in self.variants if run.placement == first.placement]
            untried = [r for r in own if not (self.launches[r] or self.failures[r]) and is_worth(r)]
            skipped[first] = names_of(untried, [run for run in own if self.launches[run]])
        self.launcher.leave_out(skipped)


def inquire(
    variants: list[Run],
    launcher: Launcher,
    clock: Callable[[], float],
    budget: float,
    is_default: bool,
    seed: int,
    questions: Sequence[Question] = QUESTIONS,
    opens_with_curves: bool = False,
) -> None:
    """`variants` has one launch of each. A default budget has room for all of those, and leaves at
    least as long again."""
    needed = dict(by_need(variants))
    essential = {run for run, is_essential in needed.items() if is_essential}
    comparison = _Comparison(
        list(needed),
        essential,
        questions,
        launcher,
        clock,
        clock(),
        budget,
        is_default,
        random.Random(seed),
        opens_with_curves,
    )
    comparison.resume()
    comparison.spend()
    comparison.name_what_is_left_out()
