"""Reads and appends files of records."""

import contextlib
import fcntl
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ftbench.errors import RUNTIME, UserError
from ftbench.records.ledger import Ledger
from ftbench.records.reading import parse
from ftbench.records.scanning import objects_in
from ftbench.records.types import Failure, Json, Record
from ftbench.records.values import (
    as_amount,
    as_count,
    as_counts,
    as_text,
    as_texts,
)
from ftbench.textfiles import read_text
from ftbench.wording import clean

MOST_RECORDS = 500_000
RECORDS, FAILURES = "records.jsonl", "failures.jsonl"
# The tool adds these to what a program printed.
_ADDED = (
    "run",
    "round",
    "partial",
    "link",
    "cluster",
    "configuration",
    "confirms",
    "why_alone",
    "counts_disturbed",
)
_SETUP = ("build", "variables", "files")
# Checksums are most of a record's numbers, and the same in every launch.
_NOT_TELLING = frozenset((*_ADDED, *_SETUP, "settings", "checksums"))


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
        data = record.stored
        printed = {key: value for key, value in data.items() if key not in _NOT_TELLING}
        added = "".join(f"{key}={data[key]}" for key in _ADDED + _SETUP if key in data)
        known = self._seen[hash(json.dumps(printed, sort_keys=True))]
        # A job's log has the record as it was printed.
        if added in known or (known and record.date and (not added or "" in known)):
            return False
        known.append(added)
        return True


def load(
    paths: Sequence[Path], notes: list[str] | None = None, ledger: Ledger | None = None
) -> Iterator[Record]:
    """Each launch once."""
    files = {file.resolve(): file for path in paths for file in files_in(path)}
    ledger, launches, count, copies = ledger or Ledger(), _Launches(), 0, 0
    for resolved in sorted(files, key=lambda file: (file.suffix != ".jsonl", len(file.parts))):
        folder = str(resolved.parent)
        for record in parse(read_text(files[resolved]), str(files[resolved])):
            count += 1
            if count > MOST_RECORDS:
                raise UserError(f"over the limit of {MOST_RECORDS:,} records; give fewer files")
            if not launches.is_new(record):
                copies += 1
            elif record.benchmark != "plan":
                yield ledger.admit(record, folder)
    if copies and notes is not None:
        notes.append(f"{copies} record(s) are copies of others, and each launch counts once.")


def read_failure(data: Json, folder: str) -> Failure:
    return Failure(
        problem=(as_text(data.get("problem")) or "no reason is recorded").rstrip("."),
        what=clean(str(data.get("what") or data.get("command") or "a launch")[-120:]),
        left_out=as_text(data.get("left_out")),
        remedy=as_text(data.get("remedy")),
        skipped=as_texts(data["skipped"]) if "skipped" in data else None,
        standing_out=as_texts(data["standing_out"]) if "standing_out" in data else None,
        configuration=as_text(data.get("configuration")),
        ranks=as_count(data.get("ranks")),
        nodes=as_count(data.get("nodes")),
        link=as_amount(data.get("link")),
        private=bool(data.get("private")),
        grid=as_counts(data.get("grid")),
        folder=folder,
        campaign=as_count(data["campaign"]) if "campaign" in data else None,
    )


def failures(paths: Sequence[Path]) -> Iterator[Failure]:
    """A file that is a copy of another is read once."""
    files = (file for path in paths if path.is_dir() for file in sorted(path.rglob(FAILURES)))
    folders: dict[str, str] = {}
    for file in files:
        folders.setdefault(read_text(file), str(file.resolve().parent))
    for text, folder in folders.items():
        yield from (read_failure(data or {}, folder) for _, data in objects_in(text))


def append(path: Path, objects: Iterable[Json]) -> None:
    """All of them or none, and never onto the end of a half-written line."""
    data = "".join(json.dumps(one) + "\n" for one in objects).encode()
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
