"""What to launch, and in which order."""

import hashlib
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ftbench.site.programs import Program

Options = tuple[tuple[str, str], ...]
USUAL_CORES = 32  # of a node


@dataclass(frozen=True)
class Placement:
    ranks: int
    nodes: int | None = None
    ranks_per_node: int | None = None
    hosts: tuple[str, ...] = ()
    cluster: int = 0  # the hosts are among this many private nodes
    allocated: bool = False  # a scheduler chooses the hosts
    uneven: tuple[int, ...] = ()  # each node's ranks, where slots keep some nodes from being full

    @property
    def is_local(self) -> bool:
        return (self.nodes or 1) == 1 and set(self.hosts) <= {"localhost", "127.0.0.1"}

    @property
    def likely_nodes(self) -> int:
        """For costs. A batch job may leave their number to the scheduler."""
        return self.nodes or (-(-self.ranks // USUAL_CORES) if self.allocated else 1)

    @property
    def blocks(self) -> list[int]:
        """How many ranks each node has."""
        each = self.ranks_per_node or self.ranks
        filled = (min(each, self.ranks - first) for first in range(0, self.ranks, each))
        return list(self.uneven or filled)

    @property
    def has_full_nodes(self) -> bool:
        """Several nodes, on which some ranks have neighbours."""
        return 1 < (self.nodes or 1) < self.ranks

    @property
    def hosts_by_rank(self) -> list[str]:
        pairs = zip(self.hosts, self.blocks, strict=False)
        return [host for host, count in pairs for _ in range(count)]

    def __str__(self) -> str:
        nodes = f" across {self.nodes} nodes" if (self.nodes or 1) > 1 else ""
        return f"{self.ranks} rank{'s' * (self.ranks != 1)}{nodes}"


@dataclass(frozen=True)
class Run:
    program: Program
    benchmark: str  # as in its records, or nas
    placement: Placement
    options: Options = ()
    link: int | None = None  # bits a second
    launcher: str = "native"  # or srun, flux, or a template
    launch: int = 0

    def option(self, name: str, default: str = "") -> str:
        return dict(self.options).get(name, default)

    @property
    def arguments(self) -> list[str]:
        return [word for name, value in self.options for word in (f"--{name}", value) if word]

    @property
    def threads(self) -> int:
        return int(self.option("threads", "1"))

    @property
    def is_foreign(self) -> bool:
        """Whether the program is not one of ours."""
        return self.benchmark in ("nas", "application")

    @property
    def is_bound_by_launcher(self) -> bool:
        """Our programs bind themselves. One core would not do for another's threads."""
        return self.is_foreign and self.threads == 1

    @property
    def on_loopback(self) -> bool:
        """Whether its link is the shaped loopback, and not a private cluster's."""
        return bool(self.link) and not self.placement.cluster

    @property
    def id(self) -> str:
        """The same wherever the programs lie, so that a sweep can be resumed."""
        where = self.placement
        description = {
            "program": self.program.path.name,
            "configuration": self.program.configuration.name,
            "options": dict(self.options),
            "ranks": where.ranks,
            "nodes": where.nodes,
            "ranks_per_node": where.uneven or where.ranks_per_node,
            "hosts": () if where.allocated else where.hosts,  # the next job gets other ones
            "cluster": where.cluster,
            "link": self.link,
            "launcher": self.launcher,
            "round": self.launch,
            "confirming": False,  # part of the ids that are stored
        }
        return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:16]

    def __str__(self) -> str:
        if self.benchmark == "application":
            return self.option("variant")
        name = self.program.configuration.name
        words = [f"{name}:"] * bool(name) + [self.program.path.name, f"on {self.placement.ranks}"]
        return " ".join(words + self.arguments)

    @property
    def labels(self) -> dict[str, object]:
        """What its records get, to say which launch they are."""
        name = self.program.configuration.name
        return {"run": self.id, "round": self.launch} | ({"configuration": name} if name else {})

    @property
    def maker(self) -> tuple[str, ...]:
        """As its records will give it."""
        program, kind = self.program, "ft" if self.benchmark == "nas" else self.benchmark
        return program.transport, program.network, program.configuration.name, kind

    @property
    def whereabouts(self) -> dict[str, object]:
        """What its failures get, so that a verdict finds those of its scenario."""
        where = self.placement
        return {
            "ranks": where.ranks,
            "nodes": where.nodes,
            "link": self.link or 0,
            "private": bool(where.cluster),
            "configuration": self.program.configuration.name,
        }

    @property
    def variant(self) -> "Run":
        """The same in every round."""
        return replace(self, launch=0)

    @property
    def why_pointless(self) -> str:
        """If it does not suit its placement, or would only repeat another run. Which options go
        together is for the programs to say."""
        where, is_direct = self.placement, self.option("direct") == "on"
        has_neighbours = where.is_local or where.ranks_per_node != 1
        if self.program.network == "smp" and (self.link or not where.is_local):
            return "the smp network needs one node and no link"
        if is_direct and (self.on_loopback or not has_neighbours):
            return "direct stores need ranks that share a node's memory, and no shaped link"
        if self.option("aggregate") == "on" and not where.has_full_nodes:
            return "aggregation needs several nodes with several ranks"
        if self.option("overlap") == "off" and (
            is_direct or self.option("algorithm") == "exchange"
        ):
            return "exchange and direct stores have no overlap to turn off"
        return ""


def interleave(variants: Sequence[tuple[Run, int]], seed: int) -> list[Run]:
    """Each variant's given number of launches. Every round has each once, in a new order."""
    shuffler = random.Random(seed)
    runs: dict[str, Run] = {}
    for launch in range(max((count for _, count in variants), default=0)):
        in_round = [replace(run, launch=launch) for run, count in variants if launch < count]
        shuffler.shuffle(in_round)
        runs |= {run.id: run for run in in_round}
    return list(runs.values())
