"""Finds JSON objects in a text: one a line, in an array, indented, or among a launcher's noise."""

import json
import re
from collections.abc import Iterator
from typing import Any

Object = dict[str, Any]


def _number(text: str) -> float:
    """Some tools write every number with a point."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


DECODER = json.JSONDecoder(parse_float=_number)
# What mpirun, mpiexec and srun put before a rank's output, and again wherever they cut a line.
_TAG = re.compile(r"(\[[^\]\s]*\d\](<std(out|err)>:)? ?| *\d+: )$")
_RECORD_START = re.compile(r'\{\s*"(format|run)"')
_NEXT_ELEMENT = re.compile(r"[\s,\[\]]*(?=\{)")
MOST_DAMAGE_IN_A_LINE = 100  # each costs a pass over it


def _decode(text: str, start: int) -> tuple[Object | None, int]:
    """Also where it ends."""
    try:
        return DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None, start + 1


def _untagged(lines: list[str], index: int, start: int) -> Iterator[str]:
    """What starts there without its launcher's tags; then with more of the lines that have them."""
    found = _TAG.search(lines[index][max(0, start - 200) : start])
    tag, text = found[0] if found else "", lines[index][start:]
    yield (text := text.replace(tag, "") if tag.startswith("[") else text)
    for line in lines[index + 1 : index + 100] if tag else []:
        if line.startswith(tag):
            yield (text := text + line.removeprefix(tag))


def _rest_of_line(line: str, end: int, is_in_step: bool) -> Iterator[Object | None]:
    """After damage or noise, only the start of a record tells it from a table inside one."""
    damage = 0
    while damage < MOST_DAMAGE_IN_A_LINE:
        if is_in_step and (gap := _NEXT_ELEMENT.match(line, end)):
            start = gap.end()
        elif record := _RECORD_START.search(line, end):
            start = record.start()
        else:
            return
        found, end = _decode(line, start)
        is_in_step = found is not None
        damage += not is_in_step
        yield found


def objects_in(text: str) -> Iterator[tuple[int, Object | None]]:
    """Each with the number of its first line. None stands for a damaged one."""
    lines = text.split("\n")
    line_end = taken = 0  # an indented object takes later lines too
    for index, line in enumerate(lines):
        line_start, line_end = line_end, line_end + len(line) + 1
        first = max(0, taken - line_start)
        start = line.find("{", first)
        if start < 0 or not (_NEXT_ELEMENT.match(line, first) or '"format"' in line):
            continue
        for attempt in _untagged(lines, index, start):
            found, end = _decode(attempt, 0)
            if found is not None:
                break
        else:
            attempt = line[start:]
            if line.rstrip().endswith(("{", "[", ",")):
                found, taken = _decode(text, line_start + start)
                attempt = "" if found is not None else attempt
        yield index + 1, found
        yield from ((index + 1, more) for more in _rest_of_line(attempt, end, found is not None))
