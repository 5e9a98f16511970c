"""A scenario is a machine, a fabric, a problem and a placement. Only its own runs are compared."""

from typing import NamedTuple

from ftbench import nas
from ftbench.analysis.fields import clean, number, table
from ftbench.records import Record
from ftbench.running.link import rate_text
from ftbench.units import size_text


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

    @property
    def problem(self) -> str:
        if not self.grid:
            return "Microbenchmarks"
        name = next((name for name, grid in nas.GRIDS.items() if grid == self.grid), None)
        count = (
            ""
            if name and self.iterations == nas.ITERATIONS[name]
            else f" ({self.iterations} iteration{'s' * (self.iterations != 1)})"
        )
        return (f"Class {name}" if name else "x".join(map(str, self.grid))) + count

    @property
    def fabric(self) -> str:
        if self.source == "simulated":
            return "simulated"
        if self.private:
            rate = f", {rate_text(self.link)} each" if self.link else ""
            return f"private cluster of {self.nodes} node{'s' * (self.nodes != 1)}{rate}"
        if self.link:
            return f"shaped link, {rate_text(self.link)}"
        if self.nodes > 1:
            return f"network of {self.nodes} nodes"
        return self.loopback or ("shared memory" if self.cpu else "unknown network")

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
        }
        ranks = f"{self.ranks} rank{'s' * (self.ranks != 1)}"
        return ", ".join(
            [self.problem, ranks, self.fabric, *(note for note, holds in notes.items() if holds)]
        )


def _forced_to_sockets(record: Record) -> bool:
    """For records that name no fabric."""
    tuning = table(table(record.get("environment")).get("tuning"))
    if record["transport"] in ("upc", "gasnet"):
        return record.get("network") != "smp" and tuning.get("GASNET_SUPERNODE_MAXSIZE") == "1"
    layers = tuning.get("UCX_TLS" if record["transport"] == "shmem" else "OMPI_MCA_btl")
    return bool(record.get("emulated")) or (
        record["transport"] != "rma" and layers in ("tcp,self", "self,tcp")
    )


def _loopback(record: Record) -> str:
    fabric = table(record.get("fabric"))
    provider = fabric.get("provider") or ("tcp" if _forced_to_sockets(record) else None)
    if provider in ("tcp", "udp"):
        return "loopback sockets"
    return f"{clean(provider)} within one node" if fabric.get("device") else ""


def device_of(record: Record) -> str:
    if not record.get("device"):
        return ""
    words = [record["device"], record.get("device_name"), record.get("device_is_cpu") and "(a CPU)"]
    return " ".join(clean(word) for word in words if word)


def scenario_of(record: Record) -> Scenario:
    environment = table(record.get("environment"))
    cpu = (
        f"{environment['cpu']}, {environment.get('node_cpus', '?')} CPUs a node"
        if environment.get("cpu")
        else ""
    )
    is_ft = record["benchmark"] == "ft"
    private_nodes = table(record.get("cluster")).get("nodes")
    return Scenario(
        clean(cpu),
        clean(record.get("source", "measured")),
        number(table(record.get("link")).get("rate"), 0),
        tuple(map(int, record["grid"])) if is_ft else (),
        int(record["iterations"]) if is_ft else 0,
        int(record["ranks"]),
        int(number(record.get("threads"), 1)),
        int(number(environment.get("nodes", private_nodes), 1)),
        clean(record.get("precision", "double")),
        number(record.get("imbalance"), 0),
        environment.get("binding") == "own CPUs",
        bool(environment.get("oversubscribed")),
        _loopback(record) if not record.get("link") and environment.get("nodes") == 1 else "",
        bool(record.get("cluster")),
        bool(environment.get("shared_cores")),
        device_of(record) if is_ft else "",
        number(record.get("device_memory"), 0),
    )
