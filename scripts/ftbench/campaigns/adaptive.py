"""Spends a budget of time on a comparison: one launch of everything, screening, then confirming."""

import itertools
import random
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

from ftbench.campaigns.priorities import by_need, is_ft_flood, with_overlap
from ftbench.errors import warn
from ftbench.launching.runs import Run
from ftbench.records.types import FtRecord, Record
from ftbench.series.groups import Pool
from ftbench.series.series import Series
from ftbench.series.variants import OVERLAPPED
from ftbench.site.programs import Program
from ftbench.statistics.medians import FEWEST_LAUNCHES
from ftbench.units import duration_text
from ftbench.verdict.answers import Answer
from ftbench.verdict.inquiry import SHORTLISTS, Inquiry
from ftbench.verdict.questions import MAIN, may_have_rdma

# The shares of the budget by which the first round, and the rest of screening, must end.
FIRST_ROUND, SCREENING = 0.35, 0.5
LEADERS = 6  # variants that get a control, or repeats where there is no question
MOST_FAILURES = 3  # of a contender, before its questions are given up
MOST_DISTURBED = 12  # launches in a row, before the comparison gives up


class Launcher(Protocol):
    """See Conductor."""

    def resume(self) -> list[Record]: ...
    def can_run(self, run: Run) -> bool: ...
    def carry_out(self, run: Run) -> list[Record]: ...
    def leave_out(self, runs: list[Run]) -> None: ...


@dataclass
class _Comparison:
    launcher: Launcher
    clock: Callable[[], float]
    start: float
    budget: float
    shuffler: random.Random
    pool: Pool = field(default_factory=lambda: Pool(is_one_campaign=True))
    runs: dict[Series, Run] = field(default_factory=dict)  # as in the first round
    done: set[str] = field(default_factory=set)
    tried: set[Program] = field(default_factory=set)
    costs: dict[Run, float] = field(default_factory=dict)  # seconds, launcher included
    failures: Counter[Run] = field(default_factory=Counter)
    next_round: int = 0  # of confirming
    disturbed: int = 0  # launches in a row

    @property
    def elapsed(self) -> float:
        return self.clock() - self.start

    def _keep(self, variant: Run, record: Record) -> None:
        self.done.add(record.run)
        self.tried.add(variant.program)
        if series := self.pool.add(record):
            self.runs[series] = variant
        if record.confirming and record.round is not None:
            self.next_round = max(self.next_round, record.round + 1)

    def resume(self, variants: list[Run]) -> None:
        stored = self.launcher.resume()
        rounds = {(one.round, one.confirming) for one in stored if one.round is not None}
        owners = {
            replace(variant, launch=number, roles=(("", ""),) * confirming).id: variant
            for variant, (number, confirming) in itertools.product(variants, rounds)
        }
        for record in stored:
            if variant := owners.get(record.run):
                self._keep(variant, record)
                timed = sum(record.seconds) if isinstance(record, FtRecord) else 0
                self.costs.setdefault(variant, 1 + 1.5 * timed)
        if self.done:
            print(f"Resuming: {len(self.done)} launches are there already", file=sys.stderr)

    def fits(self, variants: list[Run], share: float = 1) -> bool:
        usual = sum(self.costs.values()) / max(1, len(self.costs))
        return self.elapsed + sum(self.costs.get(v, usual) for v in variants) <= share * self.budget

    def goes_on_with(self, variants: list[Run], share: float = 1) -> bool:
        """After the first round."""
        return self.disturbed < MOST_DISTURBED and self.fits(variants, share)

    def launch(self, stage: str, variant: Run, run: Run) -> None:
        self.tried.add(run.program)
        if run.id in self.done:
            return
        if not self.launcher.can_run(run):
            self.failures[variant] = MOST_FAILURES
            return
        print(f"[{duration_text(self.elapsed)}, {stage}] {run}", file=sys.stderr, flush=True)
        before = self.elapsed
        records = self.launcher.carry_out(run)
        self.costs[variant] = self.elapsed - before
        self.failures[variant] += not records
        self.disturbed = self.disturbed + 1 if records and records[-1].is_set_aside else 0
        for record in records:
            self._keep(variant, record)

    def launch_round(self, stage: str, runs: dict[Run, Run]) -> None:
        for variant in self.shuffler.sample(list(runs), len(runs)):
            self.launch(stage, variant, runs[variant])

    def first_round(self, variants: list[Run], whole: bool) -> None:
        skipped = []
        for run, is_essential in by_need(variants):
            if whole or run.id in self.done or self.fits([run], 1 if is_essential else FIRST_ROUND):
                self.launch("first round", run, run)
            else:
                skipped.append(run)
        if skipped:
            warn(f"the budget leaves no room for {len(skipped)} of {len(variants)} variants")
        unseen = {run.program: run for run in skipped if run.benchmark != "net"}
        if runs := [run for program, run in unseen.items() if program not in self.tried]:
            self.launcher.leave_out(runs)

    def worth_controlling(self, controls: list[Run]) -> list[Run]:
        """Without overlap a slow variant can take hours, and only a contender's control counts."""
        leaders = set()
        for members in self.pool.groups().values():
            overlapped = [
                s for s in members if s.variant.is_plain and s.variant.algorithm in OVERLAPPED
            ]
            leaders |= {self.runs[series] for series in overlapped[:LEADERS]}
        return [run for run in controls if with_overlap(run) in leaders]

    def screen(self, inquiries: list[Inquiry]) -> None:
        for number in range(1, len(SHORTLISTS) + 1):
            variants = [self.runs[s] for inquiry in inquiries for s in inquiry.shortlist(number)]
            runs = {variant: replace(variant, launch=number) for variant in variants}
            if not self.goes_on_with([v for v in runs if runs[v].id not in self.done], SCREENING):
                return
            self.launch_round(f"screening {number}", runs)

    def confirm(self, inquiries: list[Inquiry]) -> None:
        for number in itertools.count(max(self.next_round, len(SHORTLISTS) + 1)):
            broken = {s for s, run in self.runs.items() if self.failures[run] >= MOST_FAILURES}
            roles = {s: own for i in inquiries for s, own in i.confirming_round(broken).items()}
            runs = {
                self.runs[series]: replace(self.runs[series], launch=number, roles=(*own.items(),))
                for series, own in roles.items()
            }
            if not runs or not self.goes_on_with(list(runs)):
                return
            names = dict.fromkeys(name for own in roles.values() for name in own)
            self.launch_round(f"round {number} for {', '.join(names)}", runs)

    def repeat(self, stage: str, variants: list[Run]) -> None:
        """Until they have intervals."""
        for number in range(1, FEWEST_LAUNCHES):
            if self.goes_on_with(variants):
                self.launch_round(stage, {run: replace(run, launch=number) for run in variants})

    def microbenchmarks_of(self, main: list[Answer], variants: list[Run]) -> list[Run]:
        """Those of the contenders' programs, at their placements."""
        own = (self.runs[series] for answer in main for series in (answer.a, answer.b))
        sites = {(run.program, run.placement) for run in own}
        return [
            r for r in variants if r.benchmark == "net" and (r.program.ft, r.placement) in sites
        ]


def _first_rounds(comparison: _Comparison, variants: list[Run], is_default: bool) -> list[Inquiry]:
    comparison.resume(variants)
    known = len(comparison.done)
    controls = [run for run in variants if run.option("overlap") == "off"]
    first = [run for run in variants if not is_ft_flood(run) and run not in controls]
    comparison.first_round(first, whole=is_default)
    comparison.first_round(comparison.worth_controlling(controls), whole=is_default)
    if is_default:
        comparison.budget = max(comparison.budget, 2 * comparison.elapsed)
    inquiries = [Inquiry(s, members) for s, members in comparison.pool.groups().items() if s.grid]
    # Once confirming has begun, only new variants are a reason to choose again.
    if not comparison.next_round or len(comparison.done) > known:
        comparison.screen(inquiries)
    return inquiries


def inquire(
    variants: list[Run],
    launcher: Launcher,
    clock: Callable[[], float],
    budget: float,
    is_default: bool,
    seed: int,
) -> None:
    """`variants` has one launch of each. A default budget never cuts that round short, and leaves
    at least as long again."""
    comparison = _Comparison(launcher, clock, clock(), budget, random.Random(seed))
    inquiries = _first_rounds(comparison, variants, is_default)
    main, on_rdma = [], []
    for inquiry in inquiries:
        own = [one for one in inquiry.take_up_questions() if one.question.priority == MAIN]
        main += own
        on_rdma += [
            one
            for one in own
            if one.question.name == "one_sided" and may_have_rdma(inquiry.scenario, one.a)
        ]
        if not own:
            plain = [comparison.runs[s] for s in inquiry.members if s.variant.is_plain]
            comparison.repeat("repeat", plain[:LEADERS])
    for run in filter(is_ft_flood, comparison.microbenchmarks_of(main, variants)):
        if comparison.goes_on_with([run]):
            comparison.launch("bandwidth", run, run)
    comparison.confirm(inquiries)
    curves = comparison.microbenchmarks_of(on_rdma, variants)
    comparison.repeat("microbenchmarks", [run for run in curves if not is_ft_flood(run)])
