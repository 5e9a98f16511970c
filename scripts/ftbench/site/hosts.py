"""Reads lists of hosts, with their slots. A slot is room for one rank."""

import ipaddress
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ftbench.errors import UserError
from ftbench.textfiles import read_text

MOST_HOSTS = 100_000
LONGEST_NAME = 255
LARGEST_FILE = 64 * 2**20
_WORD = re.compile(r"(?:[^\s,;\[]|\[[^\]]*\]?)+")  # commas inside brackets belong to a range
_NAME = re.compile(r"\w[\w.@-]*", re.ASCII)
_COUNT = re.compile(r"[0-9]{1,9}")
_HEADING = re.compile(r"(host|node|machine)_?(name|list|file)?s?|name|slots", re.IGNORECASE)
_COUNT_KEYS = {
    **dict.fromkeys(["slots", "cpu", "count", "np", "ncpus"], "slots"),
    **dict.fromkeys(["max_slots", "slots_max", "max_count", "count_max", "cpu_max"], "most"),
}
_ONE_A_LINE = "put one host on each line, with nothing but its slots"


@dataclass(frozen=True)
class Host:
    name: str
    slots: int | None = None  # None if the list does not say
    most: int | None = None  # Open MPI's max_slots, which is never exceeded
    cpus: int | None = None  # from a scheduler that counts them apart from its slots


def _ranges(text: str) -> list[tuple[range, int]]:
    """Each with the width that its numbers are padded to."""
    found = []
    for part in text.split(","):
        match = re.fullmatch(r" ?([0-9]{1,9})(?:-([0-9]{1,9}))? ?", part)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise UserError(f"'[{text}]' is not a range such as [1-4,7]")
        found.append((range(int(match[1]), int(match[2] or match[1]) + 1), len(match[1])))
    return found


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name) or len(name) > LONGEST_NAME:
        raise UserError(f"'{name[:LONGEST_NAME]}' is not a host name")
    return name


class _Expander:
    """Slurm's form, rack[1-2]n[01-16,20]. Names are counted before any is made."""

    def __init__(self) -> None:
        self.room = MOST_HOSTS

    def names(self, word: str) -> Iterable[str]:
        pieces = re.split(r"\[([^\]]*)\]", word)
        if len(pieces) == 1 or len(pieces) > LONGEST_NAME:
            return [_checked(word)]
        brackets = [_ranges(text) for text in pieces[1::2]]
        self.room -= math.prod(sum(len(numbers) for numbers, _ in one) for one in brackets)
        if self.room < 0:
            raise UserError(f"over the limit of {MOST_HOSTS:,} hosts")
        parts = [[piece] for piece in pieces]
        parts[1::2] = [[str(n).zfill(width) for ns, width in one for n in ns] for one in brackets]
        return (_checked("".join(chosen)) for chosen in itertools.product(*parts))


def _address_version(word: str) -> int | None:
    try:
        return ipaddress.ip_address(word).version
    except ValueError:
        return None


def _named(word: str) -> Host:
    """NAME, NAME:SLOTS, Intel's NAME:SLOTS:INTERFACE, or Slurm's NAME*SLOTS."""
    if "::" in word or (word.count(":") > 2 and _address_version(word) == 6):
        raise UserError(
            f"'{word}' is an IPv6 address, whose colons launchers take for slot counts; "
            "give the host's name"
        )
    name, *rest = word.replace("*", ":").split(":")
    if len(rest) > 2 or (rest and not _COUNT.fullmatch(rest[0])):
        raise UserError(
            f"'{word}' is not NAME:SLOTS, and colons do not separate hosts; {_ONE_A_LINE}"
        )
    return Host(name, int(rest[0]) if rest else None)


def _with_setting(host: Host, key: str, value: str) -> Host:
    """Launchers have other settings, such as ifhn, which do not concern placement."""
    field = _COUNT_KEYS.get(key.lower().replace("-", "_"))
    if not field:
        return host
    if not _COUNT.fullmatch(value):
        raise UserError(f"'{key}' takes a whole number, not '{value}'")
    return replace(host, slots=int(value)) if field == "slots" else replace(host, most=int(value))


def _entries(line: str) -> list[Host]:
    """A line's hosts, with any ranges still in their names."""
    if re.match(r"rank \S+ ?=", line, re.IGNORECASE):
        raise UserError(f"this is a rank file, which ties ranks to CPUs; {_ONE_A_LINE}")
    words = _WORD.findall(re.sub(r" ?([=:]) ?", r"\1", line))
    if len(words) >= 3 and words[1].isdigit() and "@" in words[2]:
        words = words[:2]  # Grid Engine adds the queue and a binding
    hosts: list[Host] = []
    for word in words:
        key, equals, value = word.partition("=")
        if not (equals or word.isdigit()):
            hosts.append(_named(word))
        elif not hosts:
            raise UserError(f"'{word}' comes before any host name")
        elif not equals and hosts[-1].slots is not None:
            raise UserError(f"'{hosts[-1].name}' has two counts; {_ONE_A_LINE}")
        else:
            hosts[-1] = _with_setting(hosts[-1], key if equals else "slots", value or word)
    if any(map(str.isdigit, words)) and hosts[-1].slots is None:
        raise UserError(f"'{hosts[-1].name}' may be a remark on '{hosts[0].name}'; {_ONE_A_LINE}")
    return hosts


def _odd_one(hosts: list[Host]) -> str | None:
    """A name of another pattern than the line's first, as in the columns of a table."""
    patterns = [re.sub(r"\[[^\]]*\]|[0-9]", "", host.name) for host in hosts]
    unlike = (h for h, pattern in zip(hosts, patterns, strict=True) if pattern != patterns[0])
    all_counted = all(host.slots is not None for host in hosts)
    return None if all_counted else next((host.name for host in unlike), None)


def _is_alias(name: str, other: str) -> bool:
    """As in a line of /etc/hosts."""
    if bool(_address_version(name)) != bool(_address_version(other)):
        return True
    return name.partition(".")[0] == other.partition(".")[0]


def _lines(text: str) -> list[tuple[int, str]]:
    lines = (" ".join(line.partition("#")[0].split()) for line in text.splitlines())
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip(",; ")]


def _mentions(text: str, origin: str) -> Iterator[Host]:
    lines, expander = _lines(text), _Expander()
    all_numbers = all(line.isdigit() for _, line in lines)
    for number, line in lines:
        try:
            hosts = [Host(line)] if all_numbers else _entries(line)
            first = hosts[0]
            may_head = number == lines[0][0] < lines[-1][0] and first.slots is None
            if may_head and _HEADING.fullmatch(first.name):
                raise UserError(f"'{line}' looks like a heading; put # before it")
            if odd := _odd_one(hosts):
                is_plain_list = len(lines) == 1 and all(host.slots is None for host in hosts)
                if not is_plain_list or _is_alias(first.name, odd):
                    raise UserError(f"'{odd}' may be a remark on '{first.name}'; {_ONE_A_LINE}")
            for host in hosts:
                yield from (replace(host, name=name) for name in expander.names(host.name))
        except UserError as error:
            raise UserError(f"{origin}, line {number}: {error}") from error


def _merged(mentions: Iterable[Host], origin: str) -> tuple[Host, ...]:
    """Counts add up. In a list that repeats a name, each bare name stands for one slot."""
    bare: Counter[str] = Counter()
    stated: Counter[str] = Counter()
    most: dict[str, int | None] = {}
    for host in mentions:
        most[host.name] = most.get(host.name) if host.most is None else host.most
        count = host.most if host.slots is None else host.slots
        if count is None:
            bare[host.name] += 1
        else:
            stated[host.name] += count
        if len(most) > MOST_HOSTS:
            raise UserError(f"{origin} is over the limit of {MOST_HOSTS:,} hosts")
    repeats = max(bare.values(), default=0) > 1
    hosts = (
        Host(name, stated[name] + bare[name] if repeats or name in stated else None, limit)
        for name, limit in most.items()
    )
    if usable := tuple(host for host in hosts if 0 not in (host.slots, host.most)):
        return usable
    raise UserError(f"{origin} lists no hosts")


def parse_hosts(text: str, origin: str) -> tuple[Host, ...]:
    """Takes the forms of Open MPI, MPICH, GASNet, Slurm, PBS, LSF and Grid Engine."""
    return _merged(_mentions(text, origin), origin)


def parse_counted(entries: Iterable[tuple[str, str | None]], origin: str) -> tuple[Host, ...]:
    """A scheduler's names or ranges, each with any count. Its format is known, so 28 is a name."""
    expander = _Expander()

    def mentions() -> Iterator[Host]:
        try:
            for word, count in entries:
                host = _with_setting(Host(word), "slots", count) if count else Host(word)
                yield from (replace(host, name=name) for name in expander.names(word))
        except UserError as error:
            raise UserError(f"{origin}: {error}") from error

    return _merged(mentions(), origin)


def parse_names(text: str, origin: str) -> tuple[Host, ...]:
    """A scheduler's list that has no counts, such as n[1-4],gpu7 or a name for each slot."""
    return parse_counted(((word, None) for word in _WORD.findall(text)), origin)


def read_hosts(path: Path) -> tuple[Host, ...]:
    return parse_hosts(read_text(path, LARGEST_FILE), str(path))
