"""Turns stored JSON, which may hold anything, into typed records. Old forms are upgraded here."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from ftbench.errors import UserError, warn
from ftbench.records.ft_fields import plan_fields, result_fields
from ftbench.records.scanning import objects_in
from ftbench.records.types import (
    ApplicationRecord,
    Disturbance,
    Environment,
    Fabric,
    FtPlan,
    FtRecord,
    Json,
    LibraryRecord,
    LinksRecord,
    NetRecord,
    Node,
    Processor,
    Record,
    Setup,
    Timing,
)
from ftbench.records.values import (
    as_amount,
    as_count,
    as_counts,
    as_date,
    as_pairs,
    as_table,
    as_text,
    as_texts,
    is_count,
    is_number,
    is_time,
)
from ftbench.wording import clean

FORMAT = 1
NET_OPTIONS = ("pair", "pairs", "both_ways", "device", "device_name", "device_index")


def _has_tables(value: Any, kind: type[Timing] | type[Node]) -> bool:
    fields = {*kind._fields}
    needed = fields - kind._field_defaults.keys()
    return isinstance(value, list) and all(
        needed <= as_table(one).keys() <= fields for one in value
    )


def _flaw(data: Json) -> str | None:
    """The first field that is missing or of the wrong kind."""
    kind = data.get("benchmark")
    checks = {
        "format": data.get("format") == FORMAT,
        "benchmark": kind in ("ft", "net", "plan", "application", "library", "links"),
        "transport": isinstance(data.get("transport"), str),
        "ranks": is_count(data.get("ranks")),
    }
    for key in ("environment", "phases", "link"):
        checks[key] = isinstance(data.get(key) or {}, dict)
    if kind in ("ft", "plan"):
        checks["algorithm"] = isinstance(data.get("algorithm"), str)
        checks["grid"] = len(grid := as_counts(data.get("grid"))) == 3 and all(grid)
        checks["iterations"] = is_count(data.get("iterations"))
    if kind == "ft":
        times = data.get("seconds")
        checks["seconds"] = isinstance(times, list) and bool(times) and all(map(is_time, times))
    if kind == "net":
        checks |= {key: isinstance(data.get(key), str) for key in ("test", "operation", "unit")}
        checks["bytes"] = is_count(data.get("bytes"))
        is_verified = data.get("verification", "passed") == "passed"
        checks["median"] = not is_verified or is_number(data.get("median"))
    if kind == "application":
        checks["seconds"] = is_time(data.get("seconds"))
    if kind == "library":
        checks["timings"] = _has_tables(data.get("timings"), Timing)
    if kind == "links":
        checks["nodes"] = _has_tables(data.get("nodes"), Node)
    return next((key for key, right in checks.items() if not right), None)


def _environment(data: Json, private_nodes: int) -> Environment:
    model = [as_count(data.get(key)) for key in ("cpu_family", "cpu_model")]
    return Environment(
        version=as_text(data.get("version")),
        compiler=as_text(data.get("compiler")),
        flags=as_text(data.get("flags")),
        libraries=as_pairs(data.get("libraries")),
        processor=Processor(
            as_text(data.get("cpu")),
            "family {} model {}".format(*model) if any(model) else "",
            as_count(data.get("node_cpus")),
        ),
        nodes=as_count(data.get("nodes", private_nodes)),
        ranks_per_node=as_count(data.get("ranks_per_node")),
        rank_blocks=as_counts(data.get("rank_blocks")),
        bound=data.get("binding") == "own CPUs",
        shared_cores=bool(data.get("shared_cores")),
        cpus_per_rank=as_count(data.get("cpus_per_rank")),
        oversubscribed=bool(data.get("oversubscribed")),
        tuning=as_pairs(data.get("tuning")),
    )


def _forced_to_sockets(data: Json, tuning: dict[str, str]) -> bool:
    if data["transport"] in ("upc", "gasnet"):
        return data.get("network") != "smp" and tuning.get("GASNET_SUPERNODE_MAXSIZE") == "1"
    layers = tuning.get("UCX_TLS" if data["transport"] == "shmem" else "OMPI_MCA_btl")
    return bool(data.get("emulated")) or (
        data["transport"] != "rma" and layers in ("tcp,self", "self,tcp")
    )


def _fabric(data: Json, environment: Environment) -> Fabric:
    """The oldest records name none, and only their variables tell."""
    fabric = as_table(data.get("fabric"))
    provider = as_text(fabric.get("provider"))
    if not provider and environment.nodes == 1:
        provider = "tcp" * _forced_to_sockets(data, dict(environment.tuning))
    return Fabric(
        layer=as_text(fabric.get("layer")),
        provider=provider,
        device=as_text(fabric.get("device")),
        rdma=fabric["rdma"] if isinstance(fabric.get("rdma"), bool) else None,
        software=bool(fabric.get("software")),
        mixed=bool(fabric.get("mixed")),
    )


def _rates_in_profile(data: Json) -> tuple[float, float]:
    """Older FT records have their own rates only there."""
    profile = as_table(data.get("profile"))
    copying = as_amount(profile.get("ceiling_seconds"))
    if data["benchmark"] != "ft":
        return 0, 0
    copies = (2 + ("middle_pass" in profile)) * (data["iterations"] + 1)
    array = math.prod(data["grid"]) * (8 if data.get("precision") == "single" else 16)
    ranks = data["ranks"]
    return copying and copies * array / ranks / copying, as_amount(
        profile.get("peak_flops")
    ) / ranks


def _disturbance(data: Json) -> Disturbance:
    found = as_table(data.get("disturbance"))
    rates = as_amount(found.get("copy_rate")), as_amount(found.get("arithmetic_rate"))
    return Disturbance(
        as_text(found.get("cause")),
        as_count(found.get("disturbed_ranks")),
        as_count(found.get("worst_rank")),
        min(1, max(as_amount(found.get("lost_share")), as_amount(found.get("stolen_share")))),
        *(rates if found else _rates_in_profile(data)),
    )


def _common(data: Json) -> dict[str, Any]:
    cluster = as_count(as_table(data.get("cluster")).get("nodes"))
    environment = _environment(as_table(data.get("environment")), cluster)
    return {
        "stored": data,
        "benchmark": data["benchmark"],
        "transport": clean(data["transport"]),
        "network": as_text(data.get("network")) or "default",
        "emulated": bool(data.get("emulated")),
        "source": as_text(data.get("source")) or "measured",
        "ranks": int(data["ranks"]),
        "verification": as_text(data.get("verification", "passed" * (data["benchmark"] == "net"))),
        "date": as_date(as_table(data.get("environment")).get("date")),
        "environment": environment,
        "fabric": _fabric(data, environment),
        "disturbance": _disturbance(data),
        "device": as_text(data.get("device")),
        "device_name": as_text(data.get("device_name")),
        "device_is_cpu": bool(data.get("device_is_cpu")),
        "run": as_text(data.get("run")),
        "round": int(data["round"]) if is_number(data.get("round")) else None,
        "group": as_text(as_table(data.get("turns")).get("group")),
        "why_alone": as_text(data.get("why_alone")),
        "counts_disturbed": data.get("counts_disturbed") is True,
        "configuration": as_text(data.get("configuration")),
        "setup": Setup(*(as_text(data.get(key)) for key in Setup._fields)),
        "settings": as_pairs(data["settings"]) if "settings" in data else None,
        "partial": bool(data.get("partial")),
        "link": as_amount(as_table(data.get("link")).get("rate")),
        "cluster": cluster,
    }


def _net(data: Json) -> dict[str, Any]:
    ends = data.get("ci95")
    return {
        "options": as_pairs(
            {key: data.get(key) for key in NET_OPTIONS} | as_table(data.get("asked"))
        ),
        "median": float(data["median"]) if is_number(data.get("median")) else math.nan,
        "interval": (
            tuple(ends) if isinstance(ends, list) and list(map(is_number, ends)) == [1, 1] else None
        ),
        "pairs": as_count(data.get("pairs")) or 1,
        "timer_seconds": as_amount(data.get("timer_seconds")),
        **{key: clean(data[key]) for key in ("test", "operation", "unit")},
        **{key: as_count(data.get(key)) for key in ("bytes", "depth", "repeats", "samples")},
        **{key: bool(data.get(key)) for key in ("both_ways", "same_node")},
    }


def _application(data: Json) -> dict[str, Any]:
    times = ("seconds", "transform_seconds", "plan_seconds")
    return {
        "variant": as_text(data.get("variant")),
        "reasons": as_texts(data.get("reasons")),
        **{key: as_amount(data.get(key)) for key in times},
        **{key: as_count(data.get(key)) for key in ("served", "passed")},
    }


def read_plan(data: Json) -> FtPlan:
    return FtPlan(**_common(data), **plan_fields(data))


def read_record(data: Json) -> Record:
    """Of data that has no flaw."""
    common = _common(data)
    match data["benchmark"]:
        case "net":
            return NetRecord(**common, **_net(data))
        case "plan":
            return read_plan(data)
        case "application":
            return ApplicationRecord(**common, options=(), **_application(data))
        case "library":
            timings = [Timing(**one) for one in data["timings"]]
            return LibraryRecord(**common, options=(), timings=timings)
        case "links":
            nodes, size = (
                [Node(**one) for one in data["nodes"]],
                as_count(data.get("message_bytes")),
            )
            return LinksRecord(**common, options=(), nodes=nodes, message_bytes=size)
    return FtRecord(**common, **plan_fields(data), **result_fields(data))


def environment_beside(trial: Record | None) -> Json:
    """For a record that the tool makes now. Only a launch can say which machine the ranks get."""
    seen = as_table(trial.stored.get("environment")) if trial else {}
    return seen | {"date": f"{datetime.now(UTC):%FT%TZ}"}


def amended(record: Record, fields: Json) -> Record:
    """Tables among the fields are added to the record's own."""
    data = dict(record.stored)
    for key, value in fields.items():
        data[key] = as_table(data.get(key)) | value if isinstance(value, dict) else value
    return read_record(data)


def parse(text: str, origin: str) -> Iterator[Record]:
    """The records in a file or a job's log."""
    for number, data in objects_in(text):
        if data is None:
            warn(f"{origin}, line {number}: skipped a half-written or damaged record")
            continue
        if is_number(data.get("format")) and data["format"] > FORMAT:
            raise UserError(
                f"{origin}, line {number}: record format {data['format']} is newer than this "
                f"ftbench, which reads format {FORMAT}; upgrade ftbench"
            )
        if flaw := _flaw(data):
            warn(f"{origin}, line {number}: skipped a record whose '{flaw}' is missing or wrong")
        else:
            yield read_record(data)
