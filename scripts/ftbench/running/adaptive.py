"""Spends a budget of time on a comparison: one launch of everything, screening, then confirming."""

import itertools
import random
import sys
import time
from collections import Counter
from dataclasses import dataclass, field, replace

from ftbench import records
from ftbench.analysis.groups import Pool
from ftbench.analysis.inquiry import SHORTLISTS, Inquiry
from ftbench.analysis.questions import MAIN, may_have_rdma
from ftbench.analysis.series import Series
from ftbench.analysis.statistics import FEWEST_LAUNCHES
from ftbench.analysis.variants import OVERLAPPED
from ftbench.errors import warn
from ftbench.running.campaign import Campaign, Conductor, conducting, key_of
from ftbench.running.runs import Run
from ftbench.running.trial import left_out
from ftbench.units import duration_text

# The shares of the budget by which the first round, and the rest of screening, must end.
FIRST_ROUND, SCREENING = 0.35, 0.5
MOST_FAILURES = 3  # of a contender, before its questions are given up


def _is_ft_flood(run: Run) -> bool:
    return run.benchmark == "net" and "--both-ways" in run.arguments


def _is_control(run: Run) -> bool:
    return run.option("overlap") == "off" or run.option("direct") == "on"


def _with_overlap(run: Run) -> Run:
    return replace(run, options=tuple(pair for pair in run.options if pair[0] != "overlap"))


def _by_need(runs: list[Run]) -> list[tuple[Run, bool]]:
    """The most needed first, and for each whether there would be no verdict without it."""

    def preference(run: Run) -> tuple[bool, ...]:
        program = run.program
        # Within a node, the other conduits use the same shared memory.
        repeats_smp = run.placement.is_local and not run.link
        repeats_smp &= program.network not in ("smp", "default")
        is_peer = program.transport in ("nas", "fftw-mpi")
        return program.transport != "mpi", repeats_smp, is_peer, program.transport != "upc"

    names = list(dict.fromkeys(run.program.name for run in sorted(runs, key=preference)))

    def need(run: Run) -> tuple[bool, bool, int]:
        place = 2 if run.benchmark == "nas" else names.index(run.program.name)
        return run.benchmark == "net", _is_control(run), max(1, place)

    return [(run, need(run) == (False, False, 1)) for run in sorted(runs, key=need)]


@dataclass
class _Comparison:
    conductor: Conductor
    budget: float
    shuffler: random.Random
    start: float = field(default_factory=time.monotonic)
    pool: Pool = field(default_factory=Pool)
    runs: dict[Series, Run] = field(default_factory=dict)  # as in the first round
    done: set[tuple[str, ...]] = field(default_factory=set)
    costs: dict[Run, float] = field(default_factory=dict)  # seconds, launcher included
    failures: Counter[Run] = field(default_factory=Counter)
    next_round: int = 0  # of confirming

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.start

    def _keep(self, variant: Run, record: records.Record) -> None:
        self.done.add(records.launch_key(record))
        if series := self.pool.add(record):
            self.runs[series] = variant
        if record.get("confirms"):
            self.next_round = max(self.next_round, record["round"] + 1)

    def resume(self, variants: list[Run]) -> None:
        stored = [
            record
            for record in records.finished(self.conductor.campaign.folder)
            if isinstance(record.get("round"), int)
        ]
        rounds = {(record["round"], bool(record.get("confirms"))) for record in stored}
        owners = {
            key_of(replace(variant, launch=number, roles=(("", ""),) * confirming)): variant
            for variant, (number, confirming) in itertools.product(variants, rounds)
        }
        for record in stored:
            if variant := owners.get(records.launch_key(record)):
                self._keep(variant, record)
                self.costs.setdefault(variant, 1 + 1.5 * sum(record.get("seconds") or []))
        if self.done:
            print(f"Resuming: {len(self.done)} launches are there already", file=sys.stderr)

    def fits(self, variants: list[Run], share: float = 1) -> bool:
        usual = sum(self.costs.values()) / max(1, len(self.costs))
        return self.elapsed + sum(self.costs.get(v, usual) for v in variants) <= share * self.budget

    def launch(self, stage: str, variant: Run, run: Run) -> None:
        if key_of(run) in self.done or not self.conductor.can_run(run):
            return
        print(f"[{duration_text(self.elapsed)}, {stage}] {run}", file=sys.stderr, flush=True)
        before = self.elapsed
        result = self.conductor.carry_out(run)
        self.costs[variant] = self.elapsed - before
        self.failures[variant] += bool(result.problem)
        folder = {"folder": str(self.conductor.campaign.folder.resolve())}
        for record in [] if result.problem else result.records:
            self._keep(variant, record | folder)

    def launch_round(self, stage: str, runs: dict[Run, Run]) -> None:
        for variant in self.shuffler.sample(list(runs), len(runs)):
            self.launch(stage, variant, runs[variant])

    def first_round(self, variants: list[Run], whole: bool) -> None:
        skipped = []
        for run, is_essential in _by_need(variants):
            is_free = whole or key_of(run) in self.done
            if is_free or self.fits([run], 1 if is_essential else FIRST_ROUND):
                self.launch("first round", run, run)
            else:
                skipped.append(run)
        if skipped:
            warn(f"the budget leaves no room for {len(skipped)} of {len(variants)} variants")
        tried = {run.program for run in [*self.runs.values(), *self.conductor.trials]}
        unseen = {run.program: run for run in skipped if run.benchmark != "net"}
        note = {"problem": "the budget had no room for it", "remedy": "raise --budget"}
        lines = [
            left_out(run) | note | {"grid": self.conductor.grid_of(run)}
            for program, run in unseen.items()
            if program not in tried
        ]
        if lines:
            records.append(self.conductor.campaign.folder / records.FAILURES, lines)

    def worth_controlling(self, controls: list[Run]) -> list[Run]:
        """Without overlap a slow variant can take hours, and only a contender's control counts."""
        leaders = set()
        for members in self.pool.groups().values():
            overlapped = [
                s for s in members if s.variant.is_plain and s.variant.algorithm in OVERLAPPED
            ]
            leaders |= {self.runs[series] for series in overlapped[: SHORTLISTS[0]]}
        return [run for run in controls if _with_overlap(run) in leaders]

    def screen(self, inquiries: list[Inquiry]) -> None:
        for number in range(1, len(SHORTLISTS) + 1):
            variants = [self.runs[s] for inquiry in inquiries for s in inquiry.shortlist(number)]
            runs = {variant: replace(variant, launch=number) for variant in variants}
            if not self.fits([v for v in runs if key_of(runs[v]) not in self.done], SCREENING):
                return
            self.launch_round(f"screening {number}", runs)

    def confirm(self, inquiries: list[Inquiry]) -> None:
        for number in itertools.count(max(self.next_round, len(SHORTLISTS) + 1)):
            runs = {}
            for inquiry in inquiries:
                for series in inquiry.members:
                    if self.failures[self.runs[series]] >= MOST_FAILURES:
                        inquiry.give_up(series)
                for series in inquiry.confirming_round():
                    roles, variant = tuple(inquiry.roles(series).items()), self.runs[series]
                    runs[variant] = replace(variant, launch=number, roles=roles)
            for variant in (v for v in runs if not self.conductor.can_run(v)):
                self.failures[variant] = MOST_FAILURES
            if not runs or not self.fits(list(runs)):
                return
            names = dict.fromkeys(q.name for inquiry in inquiries for q in inquiry.urgent())
            self.launch_round(f"round {number} for {', '.join(names)}", runs)

    def repeat(self, stage: str, variants: list[Run]) -> None:
        """Until they have intervals."""
        for number in range(1, FEWEST_LAUNCHES):
            if self.fits(variants):
                self.launch_round(stage, {run: replace(run, launch=number) for run in variants})


def _inquire(comparison: _Comparison, variants: list[Run], is_default: bool) -> None:
    comparison.resume(variants)
    known = len(comparison.done)
    controls = [run for run in variants if run.option("overlap") == "off"]
    first = [run for run in variants if not _is_ft_flood(run) and run not in controls]
    comparison.first_round(first, whole=is_default)
    comparison.first_round(comparison.worth_controlling(controls), whole=is_default)
    if is_default:
        comparison.budget = max(comparison.budget, 2 * comparison.elapsed)
    inquiries = [Inquiry(s, members) for s, members in comparison.pool.groups().items() if s.grid]
    # Once confirming has begun, only new variants are a reason to choose again.
    if not comparison.next_round or len(comparison.done) > known:
        comparison.screen(inquiries)
    for inquiry in inquiries:
        inquiry.choose()
    main = [
        (i, q, pair) for i in inquiries for q, pair in i.contenders.items() if q.priority == MAIN
    ]
    programs = {comparison.runs[series].program for _, _, pair in main for series in pair}
    micro = [run for run in variants if run.benchmark == "net" and run.program.ft in programs]
    for run in (run for run in micro if _is_ft_flood(run) and comparison.fits([run])):
        comparison.launch("bandwidth", run, run)
    comparison.confirm(inquiries)
    if not main:
        ranked = (run for series, run in comparison.runs.items() if series.variant.is_plain)
        comparison.repeat("repeat", [run for run in ranked if run.benchmark == "ft"])
    if any(q.name == "one_sided" and may_have_rdma(i.scenario, pair[0]) for i, q, pair in main):
        comparison.repeat("microbenchmarks", [run for run in micro if not _is_ft_flood(run)])


def inquire(campaign: Campaign, budget: float, is_default: bool, seed: int) -> int:
    """`campaign` has one launch of each variant. A default budget never cuts that round short, and
    leaves at least as long again. Returns the exit status."""
    with conducting(campaign) as conductor:
        _inquire(_Comparison(conductor, budget, random.Random(seed)), campaign.runs, is_default)
        return conductor.status()
