"""Reads and appends files of records."""

import fcntl
import json
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ftbench.errors import RUNTIME, UserError, warn
from ftbench.textfiles import read_text

Record = dict[str, Any]

FORMAT = 1
MOST_RECORDS = 500_000
RECORDS, FAILURES = "records.jsonl", "failures.jsonl"
_DECODER = json.JSONDecoder()


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < math.inf


def _positive_list(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(is_number(v) and v > 0 for v in value)


def _flaw(record: Record) -> str | None:
    """The first field that is missing or of the wrong kind."""
    kind = record.get("benchmark")
    checks = {
        "format": record.get("format") == FORMAT,
        "benchmark": kind in ("ft", "net", "plan"),
        "transport": isinstance(record.get("transport"), str),
        "ranks": _positive_list([record.get("ranks")]),
    }
    for key in ("environment", "phases", "link"):
        checks[key] = isinstance(record.get(key) or {}, dict)
    if kind == "ft":
        checks["algorithm"] = isinstance(record.get("algorithm"), str)
        checks["grid"] = _positive_list(record.get("grid")) and len(record["grid"]) == 3
        checks["iterations"] = _positive_list([record.get("iterations")])
        checks["seconds"] = _positive_list(record.get("seconds"))
    if kind == "net":
        checks |= {key: isinstance(record.get(key), str) for key in ("test", "operation", "unit")}
        checks["bytes"] = _positive_list([record.get("bytes")])
        checks["median"] = record.get("verification") == "failed" or is_number(record.get("median"))
    return next((key for key, right in checks.items() if not right), None)


def parse(text: str, origin: str) -> Iterator[Record]:
    """The records in a file or a job's log. Launchers' noise around them is passed over."""
    for number, line in enumerate(text.split("\n"), 1):
        start = line.find("{")
        if start < 0 or (line[:start].strip() and '"format"' not in line):
            continue
        try:
            record, _ = _DECODER.raw_decode(line, start)
        except (ValueError, RecursionError):
            warn(f"{origin}, line {number}: skipped a half-written or damaged record")
            continue
        if is_number(record.get("format")) and record["format"] > FORMAT:
            raise UserError(
                f"{origin}, line {number}: record format {record['format']} is newer than this "
                f"ftbench, which reads format {FORMAT}; upgrade ftbench"
            )
        if flaw := _flaw(record):
            warn(f"{origin}, line {number}: skipped a record whose '{flaw}' is missing or wrong")
        else:
            yield record


def files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.rglob("*.jsonl") if file.name != FAILURES)


def load(paths: Sequence[Path]) -> Iterator[Record]:
    """Each record also gets the `folder` that it came from."""
    files = {file.resolve(): file for path in paths for file in files_in(path)}
    count = 0
    for resolved, file in files.items():
        for record in parse(read_text(file), str(file)):
            count += 1
            if count > MOST_RECORDS:
                raise UserError(f"over the limit of {MOST_RECORDS:,} records; give fewer files")
            record["folder"] = str(resolved.parent)
            yield record


def run_ids(folder: Path) -> set[str]:
    """The finished runs that a folder already holds."""
    found = load([folder]) if folder.is_dir() else []
    return {str(record.get("run")) for record in found if not record.get("partial")}


def failures(paths: Sequence[Path]) -> Iterator[Record]:
    for file in (file for path in paths if path.is_dir() for file in path.rglob(FAILURES)):
        for line in filter(None, read_text(file).split("\n")):
            try:
                failure = json.loads(line)
            except (ValueError, RecursionError):
                failure = None
            yield failure if isinstance(failure, dict) else {}


def append(path: Path, records: Iterable[Record]) -> None:
    """All of them or none, and never onto the end of a half-written line."""
    data = "".join(json.dumps(record) + "\n" for record in records).encode()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab+", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            size = file.seek(0, os.SEEK_END)
            if size and data and os.pread(file.fileno(), 1, size - 1) != b"\n":
                data = b"\n" + data
            if file.write(data) != len(data):
                file.truncate(size)
                raise OSError(0, "the disk is full")
            os.fsync(file.fileno())
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}", RUNTIME) from error
