"""A variant is one way to run a scenario. Records that differ in anything that affects the result
are of different variants."""

import zlib
from typing import Any, NamedTuple

from ftbench import declared
from ftbench.analysis.fields import clean, table
from ftbench.records import Record
from ftbench.running.programs import ONE_SIDED
from ftbench.running.variables import concerns

Settings = tuple[tuple[str, str], ...]

OVERLAPPED = ("slabs", "pencils")
# What records mean that are older than these options.
UNSTATED = {"sync": "barrier", "progress": "poll"}
TUNED_SETTINGS = declared.named(declared.FT, "TUNED")
# A record's tune_seconds is the time that tuning took. Variant has fields for the others.
FT_SETTINGS = ["machine"] + [
    {"tune_seconds": "tune_budget"}.get(name, name)
    for name in declared.named(declared.FT, "METHOD")
    if name not in ("algorithm", "direct", "overlap", "pipeline")
]
NET_SETTINGS = ("pair", "pairs", "both_ways", "device", "device_name", "device_index")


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
    options: Settings  # the program's own
    setup: Settings  # its build, libraries, variables and fabric

    @property
    def settings(self) -> Settings:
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
        return self.transport in ("nas", "fftw-mpi")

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
    def is_the_papers(self) -> bool:
        """A tuned run is not: it may have chosen chunks."""
        return self.is_plain and self.algorithm in ("exchange", *OVERLAPPED) and not self.has_thread


def _ft_options(record: Record) -> dict[str, Any]:
    is_tuned = bool(record.get("tuned"))
    options = {key: record.get(key) for key in FT_SETTINGS + TUNED_SETTINGS * (not is_tuned)}
    options |= table(record.get("tune_given"))
    options |= {key: value for key, value in UNSTATED.items() if options[key] is None}
    if options["progress"] == "thread":
        options["cpus"] = table(record.get("environment")).get("cpus_per_rank")
    if machine := options["machine"]:  # a simulation's whole machine file
        options["machine"] = f"{zlib.crc32(str(machine).encode(errors='replace')):08x}"
    return options | {"repeat": len(record["seconds"]) if record["seconds"][1:] else None}


def _setup(record: Record, transport: str, network: str) -> dict[str, Any]:
    environment = table(record.get("environment"))
    libraries = table(environment.get("libraries"))
    setup = {
        key: environment.get(key) for key in ("version", "compiler", "flags", "ranks_per_node")
    }
    setup |= libraries | {key: record.get(key) for key in ("source", "build", "variables")}
    setup |= {
        name: value
        for name, value in table(environment.get("tuning")).items()
        if concerns(name, transport, network)
    }
    if environment.get("nodes") != 1:  # one node's fabric is part of the scenario
        fabric = table(record.get("fabric"))
        setup |= {key: fabric.get(key) for key in ("layer", "provider", "rdma")}
        setup |= {"mixed": True} if fabric.get("mixed") else {}
    if not environment.get("cpu"):  # machines unknown are not known to be alike
        setup["folder"] = record.get("folder")
    return setup


def _texts(settings: dict[str, Any]) -> Settings:
    return tuple(
        sorted((clean(key), clean(value)) for key, value in settings.items() if value is not None)
    )


def variant_of(record: Record) -> Variant:
    if record["benchmark"] == "ft":
        algorithm = "auto" if record.get("tuned") else record["algorithm"]
        options = _ft_options(record)
    else:
        algorithm = f"{record['test']} {record['operation']}"
        options = {key: record.get(key) for key in NET_SETTINGS} | table(record.get("asked"))
    transport, network = clean(record["transport"]), clean(record.get("network") or "default")
    return Variant(
        transport=transport,
        network=network,
        emulated=bool(record.get("emulated")),
        algorithm=clean(algorithm),
        direct=bool(record.get("direct")) and transport != "mpi",
        overlap=algorithm == "exchange" or bool(record.get("overlap", True)),
        pipeline=bool(record.get("pipeline")),
        traced=bool(record.get("traced")),
        configuration=clean(record.get("configuration") or ""),
        options=_texts(options),
        setup=_texts(_setup(record, transport, network)),
    )
