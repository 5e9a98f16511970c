"""What to launch, and in which order."""

import hashlib
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ftbench.problems import ONE_SIDED
from ftbench.site.programs import Program

Options = tuple[tuple[str, str], ...]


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
    benchmark: str  # ft or net; or nas, for the NAS code or any other program that is not ours
    placement: Placement
    options: Options = ()
    link: int | None = None  # bits a second
    launcher: str = "native"  # or srun, flux, or a template
    launch: int = 0
    roles: Options = ()  # the questions that it confirms, and its side in each

    def option(self, name: str, default: str = "") -> str:
        return dict(self.options).get(name, default)

    @property
    def arguments(self) -> list[str]:
        return [word for name, value in self.options for word in (f"--{name}", value) if word]

    @property
    def threads(self) -> int:
        return int(self.option("threads", "1"))

    @property
    def is_bound_by_launcher(self) -> bool:
        """Our programs bind themselves. One core would not do for another's threads."""
        return self.benchmark == "nas" and self.threads == 1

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
            "confirming": bool(self.roles),
        }
        return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:16]

    def __str__(self) -> str:
        name = self.program.configuration.name
        words = [f"{name}:"] * bool(name) + [self.program.path.name, f"on {self.placement.ranks}"]
        return " ".join(words + self.arguments)

    @property
    def labels(self) -> dict[str, object]:
        """What its records get, to say which launch they are."""
        optional = {"configuration": self.program.configuration.name, "confirms": dict(self.roles)}
        return {"run": self.id, "round": self.launch} | {k: v for k, v in optional.items() if v}

    @property
    def maker(self) -> tuple[str, ...]:
        """As its records will give it."""
        program, kind = self.program, "net" if self.benchmark == "net" else "ft"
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
    def is_meaningful(self) -> bool:
        """False for the corners of a product that cannot run, or would only repeat another."""
        if self.program.network == "smp" and (self.link or not self.placement.is_local):
            return False
        has_neighbours = self.placement.is_local or self.placement.ranks_per_node != 1
        can_store = has_neighbours and not self.on_loopback and self.program.transport in ONE_SIDED
        if self.option("direct") == "on" and not can_store:
            return False
        algorithm = self.option("algorithm")
        sets_messages = self.option("batch") or self.option("planes")
        is_held = self.option("overlap") == "off"
        if algorithm == "partitioned" and (
            self.program.transport != "mpi" or sets_messages or is_held
        ):
            return False
        if self.option("aggregate") == "on":
            clashes = (
                sets_messages or is_held or algorithm == "partitioned" or self.option("device")
            )
            if clashes or not self.placement.has_full_nodes:
                return False
        if self.option("batch") and algorithm in ("exchange", "chunks"):
            return False
        if self.option("planes") and algorithm in ("exchange", "slabs", "pencils"):
            return False
        has_thread = self.option("progress") == "thread"
        needs_overlap = has_thread or self.option("pipeline") == "on"
        if needs_overlap and (algorithm == "exchange" or self.option("overlap") == "off"):
            return False
        controlled = self.option("algorithm") != "exchange" and self.option("direct") != "on"
        return controlled or self.option("overlap") != "off"


def interleave(variants: Sequence[tuple[Run, int]], seed: int) -> list[Run]:
    """Each variant's given number of launches. Every round has each once, in a new order."""
    shuffler = random.Random(seed)
    runs: dict[str, Run] = {}
    for launch in range(max((count for _, count in variants), default=0)):
        in_round = [replace(run, launch=launch) for run, count in variants if launch < count]
        shuffler.shuffle(in_round)
        runs |= {run.id: run for run in in_round}
    return list(runs.values())
