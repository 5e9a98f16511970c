"""A machine, as one rank sees it: a small TOML file of figures with units."""

import json
import math
import re
from dataclasses import MISSING, dataclass, fields, replace
from pathlib import Path
from typing import Any

from ftbench.errors import UserError, unknown
from ftbench.problems import ONE_SIDED
from ftbench.textfiles import read_toml

TOPOLOGIES = ("full", "ideal-torus", "torus", "shared")
_DECIMAL = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15}
_BYTES = {f"{prefix}B": factor for prefix, factor in _DECIMAL.items()} | {
    "KiB": 2**10,
    "MiB": 2**20,
    "GiB": 2**30,
}
# Each kind's units, and the one that is written.
UNITS: dict[str, dict[str, float]] = {
    "Gflop/s": {
        f"{prefix}{word}/s": factor
        for prefix, factor in _DECIMAL.items()
        for word in ("flop", "flops", "F")
    },
    "GB/s": {f"{unit}/s": factor for unit, factor in _BYTES.items()}
    | {
        f"{prefix}{bit}/s": factor / 8
        for prefix, factor in _DECIMAL.items()
        for bit in ("bit", "b")
    },
    "MB": dict(_BYTES),
    "KiB": dict(_BYTES),
    "%": {"%": 0.01},
    "us": {"s": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "\u03bcs": 1e-6, "ns": 1e-9},
}
FIGURES = {
    "peak": "Gflop/s",
    "memory_bandwidth": "GB/s",
    "cache": "MB",
    "link_bandwidth": "GB/s",
    "latency": "us",
    "io_bandwidth": "GB/s",
    "first_pass": "Gflop/s",
    "last_pass": "Gflop/s",
    "message_cost": "us",
    "cpu_bandwidth": "GB/s",
    "slab_share": "%",
    "eager_limit": "KiB",
    "progress": "%",
    "rendezvous_progress": "%",
    "rendezvous_head": "KiB",
}
# In years, from the paper's table 1. What the CPU sustains follows what limits it.
DOUBLING = {
    "peak": 1.7,
    "memory_bandwidth": 3.0,
    "cache": 2.0,
    "link_bandwidth": 2.25,
    "first_pass": 1.7,
    "last_pass": 1.7,
    "cpu_bandwidth": 3.0,
}
RANKS_DOUBLING = 2.4


@dataclass(frozen=True)
class Machine:
    """In flops, bytes and seconds."""

    peak: float
    memory_bandwidth: float  # reads and writes together
    cache: float
    link_bandwidth: float
    latency: float
    io_bandwidth: float = math.inf
    first_pass: float = math.inf  # the rates that our passes sustain
    last_pass: float = math.inf
    message_cost: float = 0  # CPU time to send one message and receive one
    cpu_bandwidth: float = math.inf  # and for their bytes
    slab_share: float = 1  # of that, what a slab's bytes cost, since they are still in the cache
    small_messages: tuple[tuple[float, float], ...] = ()  # by size: all that one costs the CPU
    eager_limit: float = math.inf  # the size from which a message needs a rendezvous
    # The share of a transfer that goes on while neither side calls the library.
    progress: float = 1
    rendezvous_progress: float = 0
    rendezvous_head: float = 0  # the bytes of each message that leave before the answer
    topology: str = "full"
    name: str = "machine"
    transport: str = "mpi"
    year: int = 0
    ranks: int = 2
    nodes: int = 0  # that it was calibrated on, if the file says
    private: bool = False  # measured on a private cluster
    private_link: float = 0  # and the limit of its nodes, in bits a second

    @property
    def shaped_link(self) -> float:
        """In bits a second, or 0."""
        return 8 * self.link_bandwidth if self.topology == "shared" else 0

    @property
    def network(self) -> tuple[bool, bool, bool]:
        """The kind that it was calibrated on, as far as the file says."""
        return self.nodes == 1, self.private, bool(self.shaped_link)

    @property
    def is_one_sided(self) -> bool:
        return self.transport.startswith(ONE_SIDED)

    def cost_of_message(self, size: float, algorithm: str) -> float:
        """Libraries change their protocol at some power of two, so costs jump at such sizes."""
        per_byte = (self.slab_share if algorithm == "slabs" else 1) / self.cpu_bandwidth
        if not self.small_messages or size >= 2 * self.small_messages[-1][0]:
            return self.message_cost + size * per_byte
        smaller = [pair for pair in self.small_messages if pair[0] <= size]
        measured, cost = (smaller or self.small_messages[:1])[-1]
        return cost + max(0, size - measured) * per_byte

    def projected(self, year: int) -> "Machine":
        if not self.year:
            raise UserError(f"projecting needs a 'year' in the machine file of {self.name}")
        if abs(year - self.year) > 100:
            raise UserError(f"--year must be within 100 years of the machine's, {self.year}")
        grown: dict[str, Any] = {
            key: getattr(self, key) * 2 ** ((year - self.year) / years)
            for key, years in DOUBLING.items()
        }
        ranks = max(1, round(self.ranks * 2 ** ((year - self.year) / RANKS_DOUBLING)))
        return replace(
            self, year=year, ranks=ranks, name=f"{self.name}, projected to {year}", **grown
        )

    def as_toml(self) -> str:
        lines = [
            f"{key} = {json.dumps(getattr(self, key), ensure_ascii=False)}"
            for key in ("name", "year", "ranks", "transport", "topology")
        ]
        lines += [f"nodes = {self.nodes}"] * bool(self.nodes)
        if self.private:
            lines += ["private = true", f"private_link = {self.private_link:.0f}"]
        for key, unit in FIGURES.items():
            if (value := getattr(self, key)) != getattr(Machine, key, None):
                lines.append(f'{key} = "{value / UNITS[unit][unit]:.4g} {unit}"')
        if self.small_messages:
            costs = (f'{size:.0f} = "{1e6 * cost:.4g} us"' for size, cost in self.small_messages)
            lines.append(f"small_messages = {{ {', '.join(costs)} }}")
        return "\n".join(lines) + "\n"


def _figure(key: str, value: object) -> float:
    usual = FIGURES.get(key, "us")
    match = re.fullmatch(
        r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\d\s.,]\S*)?\s*", str(value)
    )
    if not match:
        raise UserError(f"'{key}' takes a number and a unit, as in \"2.5 {usual}\", not {value!r}")
    if not match[2]:
        example = {"KiB": f"{match[1]} B", "%": "50%"}.get(usual, f"{match[1]} {usual}")
        raise UserError(f"'{key}' has no unit; write it as \"{example}\", say")
    # Letter case counts only where it tells bits from bytes.
    units = UNITS[usual]
    alike = {factor for unit, factor in units.items() if unit.lower() == match[2].lower()}
    factor = units.get(match[2]) or (alike.pop() if len(alike) == 1 else None)
    if not factor:
        raise UserError(
            f"'{key}' has the unknown or ambiguous unit '{match[2]}'; use one like {usual}"
        )
    number = float(match[1]) * factor
    if usual == "%" and not 0 <= number <= 1:
        raise UserError(f"'{key}' takes a share from 0% to 100%, not {value!r}")
    may_be_0 = key == "rendezvous_head"
    if not 0 <= number < 1e30 or (number < 1 and usual not in ("us", "%") and not may_be_0):
        raise UserError(f"'{key}' must be positive and of a real machine's size, not {value!r}")
    return number


def _small_messages(table: object) -> tuple[tuple[float, float], ...]:
    if not isinstance(table, dict) or not all(re.fullmatch("[0-9]{1,9}", key) for key in table):
        raise UserError("'small_messages' takes a cost for each size in bytes: { 512 = \"1 us\" }")
    costs = {float(size): _figure(f"small_messages.{size}", cost) for size, cost in table.items()}
    return tuple(sorted(costs.items()))


def _setting(key: str, value: object) -> Any:
    text = str(value).strip()
    if key in FIGURES:
        return _figure(key, value)
    if key == "small_messages":
        return _small_messages(value)
    if key in ("year", "ranks", "nodes"):
        if not (text.isascii() and text.isdigit() and len(text) < 20 and 0 < int(text) < 10**9):
            raise UserError(f"'{key}' takes a positive whole number, not {value!r}")
        return int(text)
    if key == "private":
        if text.lower() not in ("true", "false"):
            raise UserError(f"'private' takes true or false, not {value!r}")
        return text.lower() == "true"
    if key == "private_link":
        if not (text.isascii() and text.isdigit() and len(text) < 20):
            raise UserError(f"'private_link' takes whole bits a second, not {value!r}")
        return int(text)
    if key == "topology" and text.lower() not in TOPOLOGIES:
        raise UserError(unknown("topology", text, TOPOLOGIES))
    return text if key == "name" else text.lower()


def load_machine(name: str) -> Machine:
    """From a file, or one of those that come with the tool."""
    included = Path(__file__).with_name(f"{Path(name).name}.toml")
    path = included if included.exists() and not Path(name).exists() else Path(name)
    if not path.exists() and path.suffix != ".toml":
        usual = sorted(file.stem for file in included.parent.glob("*.toml"))
        raise UserError(f"there is no machine file {path}; the tool has {' and '.join(usual)}")
    table = read_toml(path)
    try:
        known = {field.name: field.default for field in fields(Machine)}
        if strange := [key for key in table if key not in known]:
            raise UserError(unknown("key", strange[0], known))
        if missing := [
            key for key, default in known.items() if default is MISSING and key not in table
        ]:
            raise UserError(
                f"'{missing[0]}' is missing; add a line such as {missing[0]} = \"10 "
                f'{FIGURES[missing[0]]}"'
            )
        settings: dict[str, Any] = {"name": path.stem} | {
            key: _setting(key, value) for key, value in table.items()
        }
        return Machine(**settings)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
