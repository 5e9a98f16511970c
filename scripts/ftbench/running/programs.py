"""The built programs."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ftbench.errors import RUNTIME, UserError, unknown

TRANSPORTS = ["mpi", "rma", "shmem", "gasnet", "upc", "fftw-mpi"]
ONE_SIDED = ("rma", "shmem", "gasnet", "upc")
_NAME = re.compile(r"ft-(?:(mpi|rma|shmem|fftw-mpi)|(gasnet|upc)-([a-z]+))")


@dataclass(frozen=True)
class Program:
    transport: str
    network: str
    path: Path

    @property
    def name(self) -> str:
        return (
            self.transport
            if self.transport not in ("gasnet", "upc")
            else f"{self.transport}-{self.network}"
        )

    @property
    def ft(self) -> "Program":
        return Program(self.transport, self.network, self.path.with_name(f"ft-{self.name}"))

    @property
    def microbenchmarks(self) -> "Program | None":
        path = self.path.with_name(f"net-{self.name}")
        return Program(self.transport, self.network, path) if path.exists() else None


def find(folder: Path | None) -> list[Program]:
    """The FT programs in a folder; else beside this tool's launcher script, or on PATH."""
    beside = folder or os.environ.get("FTBENCH_BIN")
    found: dict[str, Program] = {}
    for place in [beside] if beside else os.get_exec_path():
        for path in sorted(Path(place).glob("ft-*")):
            if (match := _NAME.fullmatch(path.name)) and os.access(path, os.X_OK):
                program = Program(match[1] or match[2], match[3] or "default", path.absolute())
                found.setdefault(program.name, program)
    return sorted(found.values(), key=lambda p: (TRANSPORTS.index(p.transport), p.network))


def require(folder: Path | None) -> list[Program]:
    if programs := find(folder):
        return programs
    raise UserError(
        "no ft-* program was found; run make, then give --bin build/bin or put them on PATH",
        RUNTIME,
    )


def select(programs: list[Program], name: str) -> list[Program]:
    """`name` is a transport (upc), one of its networks (upc-smp), or all."""
    name = name.strip().lower()
    chosen = [program for program in programs if name in ("all", program.transport, program.name)]
    if chosen:
        return chosen
    if name in TRANSPORTS or name.startswith(("upc-", "gasnet-")):
        built = ", ".join(program.name for program in programs)
        raise UserError(
            f"transport '{name}' is not built (there are: {built}); 'make info' says why"
        )
    raise UserError(unknown("transport", name, {*TRANSPORTS, *(p.name for p in programs)}))
