"""Reads the fields that only the records of FT and of its plans have."""

import zlib
from typing import Any

from ftbench import declared
from ftbench.records.types import Json, Pairs, Room, SlowestRank
from ftbench.records.values import (
    as_amount,
    as_amount_if_any,
    as_count,
    as_counts,
    as_pairs,
    as_table,
    as_text,
)
from ftbench.wording import clean

# What records mean that are older than these options.
UNSTATED = {"sync": "barrier", "progress": "poll"}
TUNED_OPTIONS = declared.named(declared.FT, "TUNED")
# A record's tune_seconds is the time that tuning took. FtPlan has fields for those left out.
FT_OPTIONS = [
    {"tune_seconds": "tune_budget"}.get(name, name)
    for name in declared.named(declared.FT, "METHOD")
    if name not in ("algorithm", "direct", "overlap", "pipeline")
]


def _ft_options(data: Json) -> Pairs:
    options = {key: data.get(key) for key in FT_OPTIONS + TUNED_OPTIONS * (not data.get("tuned"))}
    options |= as_table(data.get("tune_given"))
    options |= {key: value for key, value in UNSTATED.items() if options[key] is None}
    options["aggregate"] = options.get("aggregate") or None  # as in records older than the option
    if options.get("procs"):
        options["procs"] = "x".join(map(str, as_counts(options["procs"])))
    if machine := data.get("machine"):  # a simulation's whole machine file
        options["machine"] = f"{zlib.crc32(str(machine).encode(errors='replace')):08x}"
    return as_pairs(options)


def plan_fields(data: Json) -> dict[str, Any]:
    counts = ("batch", "planes", "window", "poll", "memory_bytes", "segment_bytes", "device_memory")
    return {
        "options": _ft_options(data),
        "algorithm": clean(data["algorithm"]),
        "grid": as_counts(data["grid"]),
        "iterations": int(data["iterations"]),
        "precision": as_text(data.get("precision")) or "double",
        "threads": as_count(data.get("threads")) or 1,
        "imbalance": as_amount(data.get("imbalance")),
        "overlap": bool(data.get("overlap", True)),
        "procs": as_counts(data.get("procs")),
        "messages": as_count(as_table(data.get("messages")).get("count")),
        "message_bytes": as_count(as_table(data.get("messages")).get("max_bytes")),
        "messages_between_nodes": as_count(as_table(data.get("messages")).get("between_nodes")),
        "has_partitioned": data.get("has_partitioned") is True,
        "device_resident": bool(as_table(data.get("device_plan")).get("resident")),
        **{key: bool(data.get(key)) for key in ("direct", "pipeline", "tuned", "traced")},
        **{key: as_count(data.get(key)) for key in counts},
    }


def result_fields(data: Json) -> dict[str, Any]:
    slowest, sent = as_table(data.get("slowest_rank")), as_table(data.get("bytes"))
    place = as_count(slowest.get("rank")), as_count(slowest.get("node"))
    ratio = as_amount(slowest.get("ratio"))
    phases, room = as_table(data.get("phases")).items(), as_table(data.get("room"))
    return {
        "seconds": data["seconds"],
        "phases": {name: as_amount(as_table(spread).get("mean")) for name, spread in phases},
        "copy_seconds": as_amount(as_table(data.get("profile")).get("ceiling_seconds")),
        "slowest": SlowestRank(*place, ratio) if ratio else None,
        "sent_bytes": as_amount(sent.get("messages")),
        "stored_bytes": as_amount_if_any(sent.get("direct")),
        "bytes_between_nodes": as_amount_if_any(data.get("bytes_between_nodes")),
        "bus_bytes": sum(map(as_amount, as_table(data.get("bus_bytes")).values())),
        "huge_page_bytes": as_amount_if_any(data.get("huge_page_bytes")),
        "parts_held_back": data.get("parts_leave_early") is False,
        "progress_cpu": data.get("progress_cpu") is True,
        "tuned_flags": as_text(data.get("tuned_flags")),
        "trace": as_text(data.get("trace")),
        "printed_mops": as_amount(data.get("printed_mops")),
        "room": Room(*(as_amount(room.get(f"{n}_bytes")) for n in ("memory", "shared")))
        if room
        else None,
        "cpu_share_asleep": as_amount(as_table(data.get("turns")).get("cpu_share_asleep")),
    }
