"""Reads and appends files of records."""

import contextlib
import fcntl
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ftbench.errors import RUNTIME, UserError, warn
from ftbench.scanning import objects_in
from ftbench.textfiles import read_text

Record = dict[str, Any]

FORMAT = 1
MOST_RECORDS = 500_000
RECORDS, FAILURES = "records.jsonl", "failures.jsonl"
# The tool adds these to what a program printed.
_ADDED = ("run", "round", "partial", "link", "cluster", "configuration", "confirms")
_SETUP = ("build", "variables")
# Checksums are most of a record's numbers, and the same in every launch.
_NOT_TELLING = frozenset((*_ADDED, *_SETUP, "checksums"))


def is_number(value: object) -> bool:
    """And of a size that arithmetic can take."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e30


def _is_count(value: Any) -> bool:
    return is_number(value) and 1 <= value < 2**53 and value == int(value)


def _is_time(value: Any) -> bool:
    return is_number(value) and 1e-12 < value < 1e12


def is_verified(record: Record) -> bool:
    default = "passed" if record["benchmark"] == "net" else None
    return bool(record.get("verification", default) == "passed")


def _flaw(record: Record) -> str | None:
    """The first field that is missing or of the wrong kind."""
    kind = record.get("benchmark")
    checks = {
        "format": record.get("format") == FORMAT,
        "benchmark": kind in ("ft", "net", "plan"),
        "transport": isinstance(record.get("transport"), str),
        "ranks": _is_count(record.get("ranks")),
    }
    for key in ("environment", "phases", "link"):
        checks[key] = isinstance(record.get(key) or {}, dict)
    if kind == "ft":
        checks["algorithm"] = isinstance(record.get("algorithm"), str)
        grid, times = record.get("grid"), record.get("seconds")
        checks["grid"] = isinstance(grid, list) and len(grid) == 3 and all(map(_is_count, grid))
        checks["iterations"] = _is_count(record.get("iterations"))
        checks["seconds"] = isinstance(times, list) and bool(times) and all(map(_is_time, times))
    if kind == "net":
        checks |= {key: isinstance(record.get(key), str) for key in ("test", "operation", "unit")}
        checks["bytes"] = _is_count(record.get("bytes"))
        checks["median"] = not is_verified(record) or is_number(record.get("median"))
    return next((key for key, right in checks.items() if not right), None)


def parse(text: str, origin: str) -> Iterator[Record]:
    """The records in a file or a job's log."""
    for number, record in objects_in(text):
        if record is None:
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
    return sorted(
        file for file in path.rglob("*.jsonl") if file.name != FAILURES and file.is_file()
    )


class _Launches:
    """Tells a copy of a record from another launch, whose times are never quite the same."""

    def __init__(self) -> None:
        self._seen: dict[int, list[str]] = defaultdict(list)

    def is_new(self, record: Record) -> bool:
        printed = {key: value for key, value in record.items() if key not in _NOT_TELLING}
        added = "".join(f"{key}={record[key]}" for key in _ADDED + _SETUP if key in record)
        known = self._seen[hash(json.dumps(printed, sort_keys=True))]
        # A job's log has the record as it was printed.
        is_dated = "date" in (record.get("environment") or {})
        if added in known or (known and is_dated and (not added or "" in known)):
            return False
        known.append(added)
        return True


def load(paths: Sequence[Path], notes: list[str] | None = None) -> Iterator[Record]:
    """Each launch once. Each record also gets the `folder` that it came from."""
    files = {file.resolve(): file for path in paths for file in files_in(path)}
    launches, count, copies = _Launches(), 0, 0
    for resolved in sorted(files, key=lambda file: (file.suffix != ".jsonl", len(file.parts))):
        for record in parse(read_text(files[resolved]), str(files[resolved])):
            count += 1
            if count > MOST_RECORDS:
                raise UserError(f"over the limit of {MOST_RECORDS:,} records; give fewer files")
            if launches.is_new(record):
                yield record | {"folder": str(resolved.parent)}
            else:
                copies += 1
    if copies and notes is not None:
        notes.append(f"{copies} record(s) are copies of others, and each launch counts once.")


def finished(folder: Path) -> Iterator[Record]:
    """The records of the runs that need not be launched again."""
    found = load([folder]) if folder.is_dir() else []
    return (
        r for r in found if r["benchmark"] != "plan" and is_verified(r) and not r.get("partial")
    )


def launch_key(record: Record) -> tuple[str, ...]:
    return tuple(str(record.get(key)) for key in ("run", *_SETUP))


def failures(paths: Sequence[Path]) -> Iterator[Record]:
    """A file that is a copy of another is read once."""
    files = (file for path in paths if path.is_dir() for file in sorted(path.rglob(FAILURES)))
    for text in dict.fromkeys(map(read_text, files)):
        yield from (failure or {} for _, failure in objects_in(text))


def append(path: Path, records: Iterable[Record]) -> None:
    """All of them or none, and never onto the end of a half-written line."""
    data = "".join(json.dumps(record) + "\n" for record in records).encode()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab+", buffering=0) as file:
            with contextlib.suppress(OSError):  # some file systems have no locks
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
