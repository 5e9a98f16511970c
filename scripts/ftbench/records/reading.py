"""Turns stored JSON, which may hold anything, into typed records. Old forms are upgraded here."""

import contextlib
import math
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from ftbench import declared
from ftbench.errors import UserError, warn
from ftbench.records.scanning import objects_in
from ftbench.records.types import (
    ApplicationRecord,
    Disturbance,
    Environment,
    Fabric,
    Failure,
    FtPlan,
    FtRecord,
    Json,
    LibraryRecord,
    LinksRecord,
    NetRecord,
    Node,
    Pairs,
    Processor,
    Record,
    Room,
    Setup,
    SlowestRank,
    Timing,
)
from ftbench.wording import clean

FORMAT = 1
# What records mean that are older than these options.
UNSTATED = {"sync": "barrier", "progress": "poll"}
TUNED_OPTIONS = declared.named(declared.FT, "TUNED")
# A record's tune_seconds is the time that tuning took. FtPlan has fields for those left out.
FT_OPTIONS = [
    {"tune_seconds": "tune_budget"}.get(name, name)
    for name in declared.named(declared.FT, "METHOD")
    if name not in ("algorithm", "direct", "overlap", "pipeline")
]
NET_OPTIONS = ("pair", "pairs", "both_ways", "device", "device_name", "device_index")


def _is_number(value: object) -> bool:
    """And of a size that arithmetic can take."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e30


def _is_count(value: Any) -> bool:
    return _is_number(value) and 1 <= value < 2**53 and value == int(value)


def _is_time(value: Any) -> bool:
    return _is_number(value) and 1e-12 < value < 1e12


def _table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _amount(value: Any) -> float:
    return float(value) if _is_number(value) and value > 1e-30 else 0


def _amount_if_any(value: Any) -> float | None:
    return _amount(value) if _is_number(value) else None


def _count(value: Any) -> int:
    return int(value) if _is_count(value) else 0


def _counts(values: object) -> tuple[int, ...]:
    return tuple(map(_count, values)) if isinstance(values, list) else ()


def _text(value: object) -> str:
    return clean(value) if value else ""


def _pairs(table: object) -> Pairs:
    return tuple(sorted((clean(k), clean(v)) for k, v in _table(table).items() if v is not None))


def _date(text: Any) -> datetime | None:
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        date = datetime.fromisoformat(text)
        return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    return None


def _texts(values: object) -> tuple[str, ...]:
    return tuple(map(clean, values)) if isinstance(values, list) else ()


def _has_tables(value: Any, kind: type[Timing] | type[Node]) -> bool:
    return isinstance(value, list) and all(_table(one).keys() == {*kind._fields} for one in value)


def _flaw(data: Json) -> str | None:
    """The first field that is missing or of the wrong kind."""
    kind = data.get("benchmark")
    checks = {
        "format": data.get("format") == FORMAT,
        "benchmark": kind in ("ft", "net", "plan", "application", "library", "links"),
        "transport": isinstance(data.get("transport"), str),
        "ranks": _is_count(data.get("ranks")),
    }
    for key in ("environment", "phases", "link"):
        checks[key] = isinstance(data.get(key) or {}, dict)
    if kind in ("ft", "plan"):
        checks["algorithm"] = isinstance(data.get("algorithm"), str)
        checks["grid"] = len(grid := _counts(data.get("grid"))) == 3 and all(grid)
        checks["iterations"] = _is_count(data.get("iterations"))
    if kind == "ft":
        times = data.get("seconds")
        checks["seconds"] = isinstance(times, list) and bool(times) and all(map(_is_time, times))
    if kind == "net":
        checks |= {key: isinstance(data.get(key), str) for key in ("test", "operation", "unit")}
        checks["bytes"] = _is_count(data.get("bytes"))
        is_verified = data.get("verification", "passed") == "passed"
        checks["median"] = not is_verified or _is_number(data.get("median"))
    if kind == "application":
        checks["seconds"] = _is_time(data.get("seconds"))
    if kind == "library":
        checks["timings"] = _has_tables(data.get("timings"), Timing)
    if kind == "links":
        checks["nodes"] = _has_tables(data.get("nodes"), Node)
    return next((key for key, right in checks.items() if not right), None)


def _environment(data: Json, private_nodes: int) -> Environment:
    model = [_count(data.get(key)) for key in ("cpu_family", "cpu_model")]
    return Environment(
        version=_text(data.get("version")),
        compiler=_text(data.get("compiler")),
        flags=_text(data.get("flags")),
        libraries=_pairs(data.get("libraries")),
        processor=Processor(
            _text(data.get("cpu")),
            "family {} model {}".format(*model) if any(model) else "",
            _count(data.get("node_cpus")),
        ),
        nodes=_count(data.get("nodes", private_nodes)),
        ranks_per_node=_count(data.get("ranks_per_node")),
        rank_blocks=_counts(data.get("rank_blocks")),
        bound=data.get("binding") == "own CPUs",
        shared_cores=bool(data.get("shared_cores")),
        cpus_per_rank=_count(data.get("cpus_per_rank")),
        oversubscribed=bool(data.get("oversubscribed")),
        tuning=_pairs(data.get("tuning")),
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
    fabric = _table(data.get("fabric"))
    provider = _text(fabric.get("provider"))
    if not provider and environment.nodes == 1:
        provider = "tcp" * _forced_to_sockets(data, dict(environment.tuning))
    return Fabric(
        layer=_text(fabric.get("layer")),
        provider=provider,
        device=_text(fabric.get("device")),
        rdma=fabric["rdma"] if isinstance(fabric.get("rdma"), bool) else None,
        software=bool(fabric.get("software")),
        mixed=bool(fabric.get("mixed")),
    )


def _rates_in_profile(data: Json) -> tuple[float, float]:
    """Older FT records have their own rates only there."""
    profile = _table(data.get("profile"))
    copying = _amount(profile.get("ceiling_seconds"))
    if data["benchmark"] != "ft":
        return 0, 0
    copies = (2 + ("middle_pass" in profile)) * (data["iterations"] + 1)
    array = math.prod(data["grid"]) * (8 if data.get("precision") == "single" else 16)
    ranks = data["ranks"]
    return copying and copies * array / ranks / copying, _amount(profile.get("peak_flops")) / ranks


def _disturbance(data: Json) -> Disturbance:
    found = _table(data.get("disturbance"))
    rates = _amount(found.get("copy_rate")), _amount(found.get("arithmetic_rate"))
    return Disturbance(
        _text(found.get("cause")),
        _count(found.get("disturbed_ranks")),
        _count(found.get("worst_rank")),
        min(1, max(_amount(found.get("lost_share")), _amount(found.get("stolen_share")))),
        *(rates if found else _rates_in_profile(data)),
    )


def _common(data: Json) -> dict[str, Any]:
    cluster = _count(_table(data.get("cluster")).get("nodes"))
    environment = _environment(_table(data.get("environment")), cluster)
    return {
        "stored": data,
        "benchmark": data["benchmark"],
        "transport": clean(data["transport"]),
        "network": _text(data.get("network")) or "default",
        "emulated": bool(data.get("emulated")),
        "source": _text(data.get("source")) or "measured",
        "ranks": int(data["ranks"]),
        "verification": _text(data.get("verification", "passed" * (data["benchmark"] == "net"))),
        "date": _date(_table(data.get("environment")).get("date")),
        "environment": environment,
        "fabric": _fabric(data, environment),
        "disturbance": _disturbance(data),
        "device": _text(data.get("device")),
        "device_name": _text(data.get("device_name")),
        "device_is_cpu": bool(data.get("device_is_cpu")),
        "run": _text(data.get("run")),
        "round": int(data["round"]) if _is_number(data.get("round")) else None,
        "group": _text(_table(data.get("turns")).get("group")),
        "why_alone": _text(data.get("why_alone")),
        "counts_disturbed": data.get("counts_disturbed") is True,
        "configuration": _text(data.get("configuration")),
        "setup": Setup(*(_text(data.get(key)) for key in Setup._fields)),
        "settings": _pairs(data["settings"]) if "settings" in data else None,
        "partial": bool(data.get("partial")),
        "link": _amount(_table(data.get("link")).get("rate")),
        "cluster": cluster,
    }


def _ft_options(data: Json) -> Pairs:
    options = {key: data.get(key) for key in FT_OPTIONS + TUNED_OPTIONS * (not data.get("tuned"))}
    options |= _table(data.get("tune_given"))
    options |= {key: value for key, value in UNSTATED.items() if options[key] is None}
    options["aggregate"] = options.get("aggregate") or None  # as in records older than the option
    if options.get("procs"):
        options["procs"] = "x".join(map(str, _counts(options["procs"])))
    if machine := data.get("machine"):  # a simulation's whole machine file
        options["machine"] = f"{zlib.crc32(str(machine).encode(errors='replace')):08x}"
    return _pairs(options)


def _plan(data: Json) -> dict[str, Any]:
    counts = ("batch", "planes", "window", "poll", "memory_bytes", "segment_bytes", "device_memory")
    return {
        "options": _ft_options(data),
        "algorithm": clean(data["algorithm"]),
        "grid": _counts(data["grid"]),
        "iterations": int(data["iterations"]),
        "precision": _text(data.get("precision")) or "double",
        "threads": _count(data.get("threads")) or 1,
        "imbalance": _amount(data.get("imbalance")),
        "overlap": bool(data.get("overlap", True)),
        "procs": _counts(data.get("procs")),
        "messages": _count(_table(data.get("messages")).get("count")),
        "message_bytes": _count(_table(data.get("messages")).get("max_bytes")),
        "messages_between_nodes": _count(_table(data.get("messages")).get("between_nodes")),
        "has_partitioned": data.get("has_partitioned") is True,
        "device_resident": bool(_table(data.get("device_plan")).get("resident")),
        **{key: bool(data.get(key)) for key in ("direct", "pipeline", "tuned", "traced")},
        **{key: _count(data.get(key)) for key in counts},
    }


def _results(data: Json) -> dict[str, Any]:
    slowest, sent = _table(data.get("slowest_rank")), _table(data.get("bytes"))
    place = _count(slowest.get("rank")), _count(slowest.get("node"))
    ratio = _amount(slowest.get("ratio"))
    phases, room = _table(data.get("phases")).items(), _table(data.get("room"))
    return {
        "seconds": data["seconds"],
        "phases": {name: _amount(_table(spread).get("mean")) for name, spread in phases},
        "copy_seconds": _amount(_table(data.get("profile")).get("ceiling_seconds")),
        "slowest": SlowestRank(*place, ratio) if ratio else None,
        "sent_bytes": _amount(sent.get("messages")),
        "stored_bytes": _amount_if_any(sent.get("direct")),
        "bytes_between_nodes": _amount_if_any(data.get("bytes_between_nodes")),
        "bus_bytes": sum(map(_amount, _table(data.get("bus_bytes")).values())),
        "huge_page_bytes": _amount_if_any(data.get("huge_page_bytes")),
        "parts_held_back": data.get("parts_leave_early") is False,
        "progress_cpu": data.get("progress_cpu") is True,
        "tuned_flags": _text(data.get("tuned_flags")),
        "trace": _text(data.get("trace")),
        "printed_mops": _amount(data.get("printed_mops")),
        "room": Room(*(_amount(room.get(f"{n}_bytes")) for n in ("memory", "shared")))
        if room
        else None,
        "cpu_share_asleep": _amount(_table(data.get("turns")).get("cpu_share_asleep")),
    }


def _net(data: Json) -> dict[str, Any]:
    ends = data.get("ci95")
    return {
        "options": _pairs({key: data.get(key) for key in NET_OPTIONS} | _table(data.get("asked"))),
        "median": float(data["median"]) if _is_number(data.get("median")) else math.nan,
        "interval": (
            tuple(ends)
            if isinstance(ends, list) and list(map(_is_number, ends)) == [1, 1]
            else None
        ),
        "pairs": _count(data.get("pairs")) or 1,
        "timer_seconds": _amount(data.get("timer_seconds")),
        **{key: clean(data[key]) for key in ("test", "operation", "unit")},
        **{key: _count(data.get(key)) for key in ("bytes", "depth", "repeats", "samples")},
        **{key: bool(data.get(key)) for key in ("both_ways", "same_node")},
    }


def _application(data: Json) -> dict[str, Any]:
    times = ("seconds", "transform_seconds", "plan_seconds")
    return {
        "variant": _text(data.get("variant")),
        "reasons": _texts(data.get("reasons")),
        **{key: _amount(data.get(key)) for key in times},
        **{key: _count(data.get(key)) for key in ("served", "passed")},
    }


def read_plan(data: Json) -> FtPlan:
    return FtPlan(**_common(data), **_plan(data))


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
            length, kind = _count(data.get("length")), _text(data.get("type"))
            return LibraryRecord(**common, options=(), length=length, type=kind, timings=timings)
        case "links":
            nodes, size = [Node(**one) for one in data["nodes"]], _count(data.get("message_bytes"))
            return LinksRecord(**common, options=(), nodes=nodes, message_bytes=size)
    return FtRecord(**common, **_plan(data), **_results(data))


def environment_beside(trial: Record | None) -> Json:
    """For a record that the tool makes now. Only a launch can say which machine the ranks get."""
    seen = _table(trial.stored.get("environment")) if trial else {}
    return seen | {"date": f"{datetime.now(UTC):%FT%TZ}"}


def amended(record: Record, fields: Json) -> Record:
    """Tables among the fields are added to the record's own."""
    data = dict(record.stored)
    for key, value in fields.items():
        data[key] = _table(data.get(key)) | value if isinstance(value, dict) else value
    return read_record(data)


def read_failure(data: Json, folder: str) -> Failure:
    return Failure(
        problem=(_text(data.get("problem")) or "no reason is recorded").rstrip("."),
        what=clean(str(data.get("what") or data.get("command") or "a launch")[-120:]),
        left_out=_text(data.get("left_out")),
        remedy=_text(data.get("remedy")),
        skipped=_texts(data["skipped"]) if "skipped" in data else None,
        configuration=_text(data.get("configuration")),
        ranks=_count(data.get("ranks")),
        nodes=_count(data.get("nodes")),
        link=_amount(data.get("link")),
        private=bool(data.get("private")),
        grid=_counts(data.get("grid")),
        folder=folder,
        since=_date(data.get("since")),
    )


def parse(text: str, origin: str) -> Iterator[Record]:
    """The records in a file or a job's log."""
    for number, data in objects_in(text):
        if data is None:
            warn(f"{origin}, line {number}: skipped a half-written or damaged record")
            continue
        if _is_number(data.get("format")) and data["format"] > FORMAT:
            raise UserError(
                f"{origin}, line {number}: record format {data['format']} is newer than this "
                f"ftbench, which reads format {FORMAT}; upgrade ftbench"
            )
        if flaw := _flaw(data):
            warn(f"{origin}, line {number}: skipped a record whose '{flaw}' is missing or wrong")
        else:
            yield read_record(data)
