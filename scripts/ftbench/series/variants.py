"""A variant is one way to run a scenario. Records that differ in anything that affects the result
are of different variants."""

from collections.abc import Iterable
from typing import NamedTuple

from ftbench import declared
from ftbench.problems import ALGORITHMS, ONE_SIDED, PEERS
from ftbench.records.types import ApplicationRecord, FtRecord, NetRecord, Pairs, Record
from ftbench.variables import concerns

OVERLAPPED = ("slabs", "pencils")
# A record says only whether there was a scratch folder.
SETTABLE = set(declared.named(declared.FT, "METHOD", "TUNED")) - {"scratch"}


class Variant(NamedTuple):
    transport: str
    network: str
    emulated: bool
    algorithm: str  # for microbenchmarks, "test operation"
    direct: bool
    overlap: bool
    pipeline: bool
    traced: bool
    configuration: str
    options: Pairs  # the program's own
    setup: Pairs  # its build, libraries, variables and fabric

    @property
    def settings(self) -> Pairs:
        return self.options + self.setup

    @property
    def program(self) -> str:
        if self.network in ("default", ""):
            return self.transport
        return f"{self.transport}-{self.network}"

    @property
    def one_sided(self) -> bool:
        return self.transport in ONE_SIDED

    @property
    def is_peer(self) -> bool:
        return self.transport in PEERS

    @property
    def is_plain(self) -> bool:
        """The runs that a verdict rests on."""
        return self.overlap and not (self.direct or self.pipeline or self.is_peer or self.traced)

    def option(self, name: str) -> str:
        return dict(self.options).get(name, "")

    @property
    def has_thread(self) -> bool:
        return self.option("progress") == "thread"

    @property
    def is_aggregated(self) -> bool:
        return self.option("aggregate") == "True"

    @property
    def is_the_papers(self) -> bool:
        """A tuned run is not: it may have chosen chunks."""
        is_newer = self.has_thread or self.is_aggregated
        return self.is_plain and self.algorithm in ALGORITHMS and not is_newer


def _setup(record: Record) -> Pairs:
    environment, fabric = record.environment, record.fabric
    setup: dict[str, object] = {
        "version": environment.version,
        "compiler": environment.compiler,
        "flags": environment.flags,
        "ranks_per_node": environment.ranks_per_node,
        "cpu": environment.processor.model,
        "source": record.source,
        **dict(environment.libraries),
        **record.setup._asdict(),
    }
    if environment.nodes != 1:  # one node's fabric is part of the scenario
        setup |= {"layer": fabric.layer, "provider": fabric.provider, "mixed": fabric.mixed}
        setup["rdma"] = fabric.rdma is not None and str(fabric.rdma)
    if not environment.processor.name:  # machines unknown are not known to be alike
        setup["folder"] = record.folder
    own = (v for v in environment.tuning if concerns(v[0], record.transport, record.network))
    return tuple(sorted([*((key, str(value)) for key, value in setup.items() if value), *own]))


def _bypasses_the_library(record: FtRecord) -> bool:
    """On one node, aggregation is only direct stores. Before 0.4, MPI ignored --direct."""
    if (
        "aggregate" in dict(record.options)
        and not record.bytes_between_nodes
        and record.stored_bytes
    ):
        return True
    return record.direct and (record.transport != "mpi" or bool(record.stored_bytes))


def variant_of(record: Record) -> Variant:
    variant = Variant(
        transport=record.transport,
        network=record.network,
        emulated=record.emulated,
        algorithm=f"{record.test} {record.operation}" if isinstance(record, NetRecord) else "",
        direct=False,
        overlap=True,
        pipeline=False,
        traced=False,
        configuration=record.configuration,
        options=record.options,
        setup=_setup(record),
    )
    if isinstance(record, ApplicationRecord):
        transport, _, algorithm = record.variant.partition(" ")
        return variant._replace(transport=transport, algorithm=algorithm, setup=())
    if not isinstance(record, FtRecord):
        return variant
    is_repeated = record.seconds[1:] and not record.group  # a group chooses its own repetitions
    more = [("repeat", str(len(record.seconds)))] if is_repeated else []
    more += [("cpus", str(record.environment.cpus_per_rank))] * variant.has_thread
    algorithm = "auto" if record.tuned else record.algorithm
    return variant._replace(
        algorithm=algorithm,
        direct=_bypasses_the_library(record),
        overlap=algorithm == "exchange" or record.overlap,
        pipeline=record.pipeline,
        traced=record.traced,
        options=(*record.options, *more),
    )


def flags_for(options: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A record's options, as the programs take them."""
    switches = {"True": "on", "False": "off"}
    return {name: switches.get(value, value) for name, value in options if name in SETTABLE}
