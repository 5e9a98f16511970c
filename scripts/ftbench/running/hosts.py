"""Host names, from a file or from the scheduler's allocation."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ftbench.errors import UserError
from ftbench.textfiles import read_text

MOST_HOSTS = 100_000
NODE_FILES = ("PBS_NODEFILE", "PE_HOSTFILE", "LSB_DJOB_HOSTFILE")
_WORD = re.compile(r"(?:[^\s,;\[]|\[[^\]]*\]?)+")  # commas inside brackets belong to a range
_NAME = re.compile(r"\w[\w.@-]*", re.ASCII)


def _numbers(ranges: str) -> Iterator[str]:
    for part in ranges.split(","):
        match = re.fullmatch(r"\s*([0-9]{1,9})(?:-([0-9]{1,9}))?\s*", part)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise UserError(f"'[{ranges}]' is not a range such as [1-4,7]")
        for number in range(int(match[1]), int(match[2] or match[1]) + 1):
            yield str(number).zfill(len(match[1]))


def _expanded(word: str) -> Iterator[str]:
    """Slurm's form: rack[1-2]n[01-16,20]."""
    parts = [
        list(itertools.islice(_numbers(part), MOST_HOSTS + 1)) if index % 2 else [part]
        for index, part in enumerate(re.split(r"\[([^\]]*)\]", word))
    ]
    for name in map("".join, itertools.product(*parts)):
        if not _NAME.fullmatch(name):
            raise UserError(f"'{name}' is not a host name")
        yield name


def _entries(line: str) -> Iterator[str]:
    """A line's hosts. Slot counts give way to ours, but a count of 0 rules a host out."""
    words = _WORD.findall(re.sub(r"\s*([=:])\s*", r"\1", line.partition("#")[0]))
    if len(words) >= 4 and words[1].isdigit() and "@" in words[2]:
        words = words[:2]  # Grid Engine adds the queue and a binding
    slots: dict[str, str] = {}
    host = ""
    for word in words:
        key, equals, value = word.partition("=")
        if host and (word.isdigit() or (equals and key.lower() in ("slots", "cpu", "count"))):
            slots[host] = value or word
        elif word.isdigit() or (equals and not host):
            raise UserError(f"'{word}' comes before any host name")
        elif not equals:
            host, _, rest = word.partition(":")
            slots[host] = rest.partition(":")[0]
    return (host for host, count in slots.items() if not re.fullmatch("0+", count))


def parse_hosts(text: str, origin: str) -> tuple[str, ...]:
    """Takes the forms of Open MPI, MPICH, GASNet, Slurm, PBS, LSF and Grid Engine."""
    hosts: dict[str, None] = {}
    for number, line in enumerate(text.splitlines(), 1):
        try:
            for name in (name for word in _entries(line) for name in _expanded(word)):
                hosts[name] = None
                if len(hosts) > MOST_HOSTS:
                    raise UserError(f"over the limit of {MOST_HOSTS:,} hosts")
        except UserError as error:
            raise UserError(f"{origin}, line {number}: {error}") from error
    if not hosts:
        raise UserError(f"{origin} lists no hosts")
    return tuple(hosts)


def read_hosts(path: Path) -> tuple[str, ...]:
    return parse_hosts(read_text(path), str(path))


def slurm_hosts() -> tuple[str, ...]:
    """The nodes of the Slurm allocation that this process is in, if any."""
    name = "SLURM_JOB_NODELIST" if os.environ.get("SLURM_JOB_NODELIST") else "SLURM_NODELIST"
    return parse_hosts(os.environ[name], name) if os.environ.get(name) else ()


def allocated_hosts() -> tuple[str, ...]:
    files = [os.environ[name] for name in NODE_FILES if os.environ.get(name)]
    return slurm_hosts() or (read_hosts(Path(files[0])) if files else ())
