"""Reads the output of the NAS 3.x FT programs."""

import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from ftbench.errors import warn
from ftbench.problems import class_of, mops
from ftbench.records.reading import FORMAT, read_record
from ftbench.records.scanning import DECODER
from ftbench.records.types import FtRecord, Json, Record

_NUMBER = r"([-+]?\d*\.?\d+(?:[DE][-+]?\d+)?)(?![\d,.])"
_COUNT = r"([1-9]\d{0,9})(?![\d.])"
# By preference. Versions and ports label these differently.
_RANKS = ("Active (?:procs|processes)", "Total (?:procs|processes)", "(?:procs|processes)")
_THREADS = ("Total threads", r"(?<!Avail\s)threads")
_END = re.compile(r"FT\s+Benchmark\s+Completed", re.IGNORECASE)


def _field(block: str, label: str, value: str = _NUMBER) -> str | None:
    found = re.search(label.replace(" ", r"\s+") + r"\s*=[^\S\n]*" + value, block, re.IGNORECASE)
    return found[1] if found else None


def _count(block: str, labels: tuple[str, ...]) -> int:
    return int(next(filter(None, (_field(block, label, _COUNT) for label in labels)), 1))


def _number(text: str) -> float:
    return float(text.upper().replace("D", "E"))


def _record(before: str, block: str) -> Json | str:
    """A record, or the label that is missing."""
    fields = {
        "Size": _field(block, "Size", r"((?:[1-9]\d{0,9}\s*x\s*){2}[1-9]\d{0,9})(?!\d)"),
        "Iterations": _field(block, "Iterations", _COUNT),
        "Time in seconds": _field(block, "Time in seconds"),
        "Verification": _field(block, "Verification", r"(SUCCESSFUL|UNSUCCESSFUL|NOT\s+PERFORMED)"),
    }
    if missing := [label for label, value in fields.items() if value is None]:
        return missing[0]
    size, count, time, verdict = (str(value) for value in fields.values())
    grid = tuple(int(n) for n in re.findall(r"\d+", size))
    iterations, seconds = int(count), _number(time)
    rate = _number(_field(block, "Mop/s total") or "0")
    if seconds < 1 and rate > 0:  # NAS prints hundredths of a second; its rate has more digits
        seconds = mops(math.prod(grid), iterations, 1) / rate
    if not 1e-12 < seconds < 1e12:
        return "Time in seconds"
    passed = verdict.upper() == "SUCCESSFUL"
    pairs = re.findall(rf"Checksum\s*=\s*{_NUMBER}\s+{_NUMBER}", before, re.IGNORECASE)
    return {
        "format": FORMAT,
        "benchmark": "ft",
        "transport": "nas",
        "network": "default",
        "emulated": False,
        "source": "imported",
        "ranks": _count(block, _RANKS),
        "threads": _count(block, _THREADS),
        "algorithm": "exchange",
        "class": class_of(grid),
        "grid": list(grid),
        "iterations": iterations,
        "direct": False,
        "overlap": False,
        "verification": "passed" if passed else "failed" if verdict.upper()[0] == "U" else "none",
        "checksums": [[_number(part) for part in pair] for pair in pairs[-iterations:]],
        "seconds": [seconds],
        "mops": mops(math.prod(grid), iterations, seconds) if passed else None,
        "printed_mops": rate or None,
        "environment": {
            "version": _field(block, "Version", r"(\S+)"),
            "flags": (_field(block, "FFLAGS", r"(.*)") or "").strip(),
        },
    }


def _identity(data: Json) -> str:
    """Of a result, whatever else its log holds. Its rate has more digits than its time."""
    keys = ("grid", "iterations", "ranks", "threads", "seconds", "verification", "environment")
    what = [data.get(key) for key in (*keys, "printed_mops")]
    as_read = DECODER.decode(json.dumps(what))  # where 16.0 and 16 are the same
    return hashlib.sha256(json.dumps(as_read, sort_keys=True).encode()).hexdigest()[:16]


def not_among(found: Iterable[FtRecord], stored: Iterable[Record]) -> Iterator[FtRecord]:
    """Each stored result accounts for one that was found. One with no rate may be any of a tie."""
    unmatched = Counter(_identity(record.stored) for record in stored if record.transport == "nas")
    for record in found:
        forms = (_identity(record.stored), _identity(record.stored | {"printed_mops": None}))
        if same := next((form for form in forms if unmatched[form]), None):
            unmatched[same] -= 1
        else:
            yield record


def parse(text: str, origin: str) -> Iterator[FtRecord]:
    """One record for each finished run in a log. Equal results in one log are separate launches."""
    parts = _END.split(text)
    seen: Counter[str] = Counter()
    for index in range(1, len(parts)):
        block = re.split(r"NAS\s+Parallel\s+Benchmarks|Benchmark\s+Completed", parts[index])[0]
        record = _record(parts[index - 1], block)
        if isinstance(record, str):
            warn(f"{origin}: skipped NAS result {index}, whose '{record}' is missing or unreadable")
        else:
            seen[digest := _identity(record)] += 1
            found = read_record(record | {"run": f"{digest}-{seen[digest]}"})
            assert isinstance(found, FtRecord)
            yield found
