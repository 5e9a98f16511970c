"""Comparisons of made-up variants whose true times are known, through the tool's own code."""

import math
import random
from dataclasses import dataclass, field

from ftbench.analysis.answers import answer
from ftbench.analysis.groups import Pool
from ftbench.analysis.inquiry import SHORTLISTS, Inquiry
from ftbench.analysis.questions import QUESTIONS
from samples import ft_record

ONE_SIDED = next(question for question in QUESTIONS if question.name == "one_sided")


@dataclass
class Machine:
    """Noise is a skewed gamma, with `noise` as its standard deviation. A rough machine also slows
    one launch in 20 by 1.3 to 3 times, and drifts by 20% either way over 400 launches."""

    random: random.Random
    gain: float
    noise: float
    is_rough: bool
    sides: tuple = (1, 1)
    pool: Pool = field(default_factory=Pool)
    launches: int = 0

    def __post_init__(self):
        self.phase = self.random.uniform(0, 2 * math.pi)

    @property
    def variants(self):
        return [
            (transport, window)
            for transport, count in zip(("upc", "mpi"), self.sides, strict=True)
            for window in range(count)
        ]

    def launch_round(self, variants, labels):
        for transport, window in self.random.sample(variants, len(variants)):
            self.launches += 1
            seconds = 1 + self.noise * (self.random.gammavariate(2, 1) - 2) / math.sqrt(2)
            if self.is_rough:
                seconds *= self.random.uniform(1.3, 3) if self.random.random() < 0.05 else 1
                seconds *= 1 + 0.2 * math.sin(self.phase + 2 * math.pi * self.launches / 400)
            seconds *= self.gain if transport == "mpi" else 1
            record = ft_record(transport, "slabs", seconds, window=window, phases={})
            self.pool.add(record | labels(transport))

    def scenario(self):
        return next(iter(self.pool.groups().items()))


def _names(members):
    return [(series.variant.transport, series.example["window"]) for series in members]


def compare(machine, most_rounds):
    """As `compare` spends its launches."""
    machine.launch_round(machine.variants, lambda _: {"round": 0})
    inquiry = Inquiry(*machine.scenario())
    for number in range(1, len(SHORTLISTS) + 1):
        machine.launch_round(_names(inquiry.shortlist(number)), lambda _, n=number: {"round": n})
    inquiry.choose()
    for number in range(most_rounds):
        if not (members := inquiry.confirming_round()):
            break
        roles = {series.variant.transport: inquiry.roles(series) for series in members}
        machine.launch_round(
            _names(members), lambda side, n=number, r=roles: {"round": n, "confirms": r[side]}
        )
    return answer(ONE_SIDED, *machine.scenario())


def sweep(machine, rounds, is_paired):
    """As `report` finds a fixed number of launches."""
    for number in range(rounds):
        machine.launch_round(
            machine.variants, lambda _, n=number: {"round": n} if is_paired else {}
        )
    return answer(ONE_SIDED, *machine.scenario())
