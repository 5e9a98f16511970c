"""A scenario is a machine, a fabric, a problem and a placement. Only its own runs are compared."""

from typing import NamedTuple

from ftbench.problems import ITERATIONS, class_of, grid_text
from ftbench.records.types import FtPlan, Record
from ftbench.units import rate_text, size_text
from ftbench.wording import counted

SHARED_MEMORY = "shared memory"


class Scenario(NamedTuple):
    cpu: str  # empty if the records do not say
    source: str
    link: float  # bits a second, or 0
    grid: tuple[int, ...]  # empty for microbenchmarks
    iterations: int
    ranks: int
    threads: int
    nodes: int
    precision: str
    imbalance: float
    bound: bool
    oversubscribed: bool
    loopback: str  # what the ranks of one node used in place of shared memory, with no link
    private: bool = False  # on a private cluster
    shared_cores: bool = False
    device: str = ""  # that did the FFTs, if not the CPU
    device_memory: float = 0  # the limit that was set
    campaign: str = ""  # tells it from the same scenario in another campaign, if there is one

    @property
    def problem(self) -> str:
        if not self.grid:
            return "Microbenchmarks"
        name = class_of(self.grid)
        is_usual = name and self.iterations == ITERATIONS[name]
        count = "" if is_usual else f" ({counted(self.iterations, 'iteration')})"
        return (f"Class {name}" if name else grid_text(self.grid)) + count

    @property
    def fabric(self) -> str:
        if self.source == "simulated":
            return "simulated"
        if self.private:
            rate = f", {rate_text(self.link)} each" if self.link else ""
            return f"private cluster of {counted(self.nodes, 'node')}{rate}"
        if self.link:
            return f"shaped link, {rate_text(self.link)}"
        if self.nodes > 1:
            return f"network of {self.nodes} nodes"
        return self.loopback or (SHARED_MEMORY if self.cpu else "unknown network")

    @property
    def kind(self) -> str:
        """What its figures are figures of."""
        if self.source == "simulated":
            return "simulated"
        places = {
            "a private cluster": self.private,
            "a shaped link": self.link,
            "a real network": self.nodes > 1,
        }
        return "measured on " + next((name for name, is_ in places.items() if is_), self.fabric)

    @property
    def title(self) -> str:
        notes = {
            f"{self.threads} threads each": self.threads > 1,
            f"{self.precision} precision": self.precision != "double",
            f"on {self.device}": self.device,
            f"{size_text(int(self.device_memory))} of device memory": self.device_memory,
            f"one rank {self.imbalance:g}% slower": self.imbalance,
            "more ranks than cores": self.oversubscribed,
            "ranks share cores": self.shared_cores,
            "unbound": self.cpu
            and self.source != "simulated"
            and not self.bound
            and not self.oversubscribed,
            self.campaign: self.campaign,
        }
        ranks = counted(self.ranks, "rank")
        return ", ".join(
            [self.problem, ranks, self.fabric, *(note for note, holds in notes.items() if holds)]
        )


def loopback_of(record: Record) -> str:
    if record.link or record.environment.nodes != 1:
        return ""
    if record.fabric.provider in ("tcp", "udp"):
        return "loopback sockets"
    return f"{record.fabric.provider} within one node" if record.fabric.device else ""


def scenario_of(record: Record) -> Scenario:
    environment = record.environment
    scenario = Scenario(
        cpu=str(environment.processor),
        source=record.source,
        link=record.link,
        grid=(),
        iterations=0,
        ranks=record.ranks,
        threads=1,
        nodes=environment.nodes or 1,
        precision="double",
        imbalance=0,
        bound=environment.bound,
        oversubscribed=environment.oversubscribed,
        loopback=loopback_of(record),
        private=bool(record.cluster),
        shared_cores=environment.shared_cores,
    )
    if not isinstance(record, FtPlan):
        return scenario
    device = [record.device, record.device_name, "(a CPU)" * record.device_is_cpu]
    return scenario._replace(
        grid=record.grid,
        iterations=record.iterations,
        threads=record.threads,
        precision=record.precision,
        imbalance=record.imbalance,
        device=" ".join(filter(None, device)) if record.device else "",
        device_memory=record.device_memory,
    )
