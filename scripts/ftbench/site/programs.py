"""The built programs."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from ftbench import folders
from ftbench.errors import RUNTIME, UserError, unknown
from ftbench.problems import TRANSPORTS
from ftbench.site.configurations import Configuration

NO_CONFIGURATION = Configuration()
_NAME = re.compile(r"ft-(?:(mpi|rma|shmem|fftw-mpi)|(gasnet|upc)-([a-z]+))")


@dataclass(frozen=True)
class Program:
    transport: str
    network: str
    path: Path
    configuration: Configuration = NO_CONFIGURATION

    @property
    def name(self) -> str:
        return (
            self.transport
            if self.transport not in ("gasnet", "upc")
            else f"{self.transport}-{self.network}"
        )

    @property
    def title(self) -> str:
        return f"{self.name} of {self.configuration.name}" if self.configuration.name else self.name

    @property
    def variables(self) -> dict[str, str]:
        """Its configuration's, which come before the user's and the tool's."""
        return dict(self.configuration.environment)

    @property
    def path_variable(self) -> str | None:
        """Its configuration's PATH, if that has one."""
        return self.variables.get("PATH")

    @property
    def ft(self) -> "Program":
        return replace(self, path=self.path.with_name(f"ft-{self.name}"))

    @property
    def microbenchmarks(self) -> "Program | None":
        path = self.path.with_name(f"net-{self.name}")
        return replace(self, path=path) if path.exists() else None


def find(folder: Path | None) -> list[Program]:
    """The FT programs in a folder; else this tool's own, or those on PATH."""
    beside = folder or folders.own_programs()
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
    remedy = folders.why_not_built() or "run make, then give --bin build/bin or put them on PATH"
    raise UserError(f"no ft-* program was found; {remedy}", RUNTIME)


def configured(
    built: list[Program], configurations: list[Configuration], names: list[str]
) -> list[Program]:
    """The programs of those names, once for each configuration that has them."""
    available = []
    for configuration in configurations or [NO_CONFIGURATION]:
        own = find(configuration.bin) if configuration.bin else built
        try:
            if not own:
                raise UserError(f"{configuration.bin} has no ft-* program; build it with make")
            own = [p for name in configuration.transports or ["all"] for p in select(own, name)]
        except UserError as error:
            raise UserError(f"configuration '{configuration.name}': {error}") from error
        available += [replace(program, configuration=configuration) for program in own]
    return [program for name in names for program in select(available, name)]


def select(programs: list[Program], name: str) -> list[Program]:
    """`name` is a transport (upc), one of its networks (upc-smp), or all."""
    name = name.strip().lower()
    chosen = [program for program in programs if name in ("all", program.transport, program.name)]
    if chosen:
        return chosen
    if name in TRANSPORTS or name.startswith(("upc-", "gasnet-")):
        built = ", ".join(dict.fromkeys(program.name for program in programs))
        raise UserError(
            f"transport '{name}' is not built (there are: {built}); 'make info' says why"
        )
    raise UserError(unknown("transport", name, {*TRANSPORTS, *(p.name for p in programs)}))
