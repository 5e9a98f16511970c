"""A made-up machine whose true times are known, which stands in for the launcher and the clock."""

import contextlib
import functools
import io
import math
import random
from dataclasses import dataclass, field, replace
from pathlib import Path

from ftbench.campaigns.adaptive import inquire
from ftbench.commands.compare.variants import BUDGETS
from ftbench.launching.runs import Placement, Run
from ftbench.records.ledger import Ledger
from ftbench.records.reading import read_record
from ftbench.series.drift import take_out_drift
from ftbench.series.groups import group
from ftbench.series.series import Round, Sample, Series
from ftbench.site.programs import Program
from ftbench.verdict.answers import answer
from ftbench.verdict.questions import QUESTIONS
from support.samples import ft_record, groups_of

ONE_SIDED = next(question for question in QUESTIONS if question.name == "one_sided")
LAUNCH_SECONDS = 1.2  # as for class A, with its launcher


@dataclass
class Machine:
    """Noise is a skewed gamma, with `noise` as its standard deviation. A rough machine also slows
    one launch in 20 by 1.3 to 3 times, and drifts by 20% either way over 400 launches.

    In a group, the noise and the drift are everyone's, and `noise_in_turns` is each job's own."""

    random: random.Random
    one_sided: list  # each variant's true time
    two_sided: list
    noise: float
    is_rough: bool
    handicap: float = 1  # of the first two-sided variant, in the first rounds
    handicapped_rounds: int = 1
    noise_in_turns: float = 0
    most_jobs: int = 100
    changes: object = lambda run: {}  # of a launch's record; None makes it fail
    records: list = field(default_factory=list)
    launched: list = field(default_factory=list)
    rounds: list = field(default_factory=list)
    left_out: list = field(default_factory=list)
    ledger: Ledger = field(default_factory=Ledger)

    def __post_init__(self):
        self.phase = self.random.uniform(0, 2 * math.pi)
        self.times = {"upc": self.one_sided, "mpi": self.two_sided}

    @property
    def variants(self):
        return [
            Run(
                Program(name, "default", Path(f"ft-{name}")),
                "ft",
                Placement(2),
                (("window", str(n)),),
            )
            for name, times in self.times.items()
            for n in range(1, len(times) + 1)
        ]

    def clock(self):
        return LAUNCH_SECONDS * len(self.launched)

    def resume(self):
        return [record for record in self.records if record.is_finished]

    def can_run(self, run):
        return True

    def expected_seconds(self, run):
        return LAUNCH_SECONDS

    def fit_in_a_round(self, runs):
        return len(runs) <= self.most_jobs

    def leave_out(self, skipped):
        self.left_out = [name for names in skipped.values() for name in names]

    def _stray(self, noise):
        return 1 + noise * (self.random.gammavariate(2, 1) - 2) / math.sqrt(2)

    def slowness(self, launches_so_far):
        factor = self._stray(self.noise)
        if self.is_rough:
            factor *= self.random.uniform(1.3, 3) if self.random.random() < 0.05 else 1
            factor *= 1 + 0.2 * math.sin(self.phase + 2 * math.pi * launches_so_far / 400)
        return factor

    def seconds(self, transport, window, round_number, launches_so_far, shared=None):
        seconds = (
            shared * self._stray(self.noise_in_turns) if shared else self.slowness(launches_so_far)
        )
        if (transport, window) == ("mpi", 1) and round_number < self.handicapped_rounds:
            seconds *= self.handicap
        return seconds * self.times[transport][window - 1]

    def _launch(self, run, shared):
        self.launched.append(run)
        if (changes := self.changes(run)) is None:
            return []
        window = int(run.option("window"))
        seconds = self.seconds(
            run.program.transport, window, run.launch, len(self.launched), shared
        )
        data = ft_record(run.program.transport, "slabs", seconds, window=window, phases={})
        data |= {"turns": {"group": f"g{len(self.rounds)}"}} if shared else {}
        self.records.append(self.ledger.admit(read_record(data | run.labels | changes), "folder"))
        return self.records[-1:]

    def carry_out(self, runs):
        self.rounds.append(runs)
        shared = self.slowness(len(self.launched)) if self.noise_in_turns else None
        return {run: self._launch(run, shared) for run in runs}

    def answer(self):
        """As a report gives it, from the records alone."""
        return answer(ONE_SIDED, *next(iter(group(self.records)[0].items())))


def compare(machine, budget=None):
    """With class A's default budget, unless one is given."""
    with contextlib.redirect_stderr(io.StringIO()):
        inquire(
            machine.variants, machine, machine.clock, budget or 60 * BUDGETS["A"], not budget, 1
        )
    return machine.answer()


@functools.cache
def _first_launch(transport, window):
    """Its scenario and its series."""
    record = ft_record(transport, "slabs", 1, window=window, phases={})
    ((scenario, (series,)),) = groups_of([record]).items()
    return scenario, series


class Rounds:
    """For the judge alone. Every variant is in every round, and there are no records to read and no
    launches to choose, which makes a trial cheap."""

    def __init__(self, machine):
        self.machine, self.launches = machine, 0
        sides = machine.times.items()
        self.samples = {(name, n + 1): {} for name, times in sides for n in range(len(times))}

    def add(self, number):
        key = Round(None, number)
        shared = self.machine.slowness(self.launches) if self.machine.noise_in_turns else None
        for variant in self.machine.random.sample(list(self.samples), len(self.samples)):
            self.launches += 1
            seconds = self.machine.seconds(*variant, number, self.launches, shared)
            self.samples[variant][key] = Sample(seconds, {}, key, 0, None, "g" if shared else "")

    def answer(self):
        members = []
        for variant, rounds in self.samples.items():
            scenario, first = _first_launch(*variant)
            members.append(
                Series(first.variant, first.example, samples=[*rounds.values()], rounds=rounds)
            )
        if self.machine.noise_in_turns:
            take_out_drift(members)
        return answer(ONE_SIDED, scenario, members)


def judge(machine, most_rounds):
    """The first settled answer, after so many rounds at most. It looks after
    each of the first 20, where a look risks most, and then as their number grows by 10%."""
    rounds, next_look = Rounds(machine), 1
    for count in range(1, most_rounds + 1):
        rounds.add(count - 1)
        if count == next_look:
            if not (found := rounds.answer()).is_open:
                break
            next_look = min(most_rounds, count + max(1, count // 10))
    return found


def sweep(machine, rounds, is_paired):
    """As `report` finds a fixed number of launches."""
    machine.changes = lambda run: {} if is_paired else {"round": None}
    for number in range(rounds):
        for run in machine.random.sample(machine.variants, len(machine.variants)):
            machine.carry_out([replace(run, launch=number)])
    return machine.answer()
