"""Which library a program was built with, and so which launcher is its own."""

import functools
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ftbench.running.programs import Program

SYSTEM_FOLDERS = ("/usr/bin/", "/bin/")


@dataclass(frozen=True)
class Launcher:
    path: str
    family: str  # open-mpi, hydra, intel, or other
    version: int = 0  # Open MPI's major one


def _output(program: Program, *words: str | Path) -> str:
    try:
        done = subprocess.run(
            words,
            env=os.environ | program.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
            timeout=30,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return (done.stdout + done.stderr).decode(errors="replace")


@functools.cache
def shared_libraries(program: Program) -> list[str]:
    return re.findall(r" => (/.*) \(", _output(program, "ldd", program.path))


@functools.cache
def _contains(path: Path, text: str) -> bool:
    return text.encode() in path.read_bytes()


def uses_open_mpi(program: Program) -> bool:
    """By what the program links, since a NAS program cannot be asked."""
    linked = any("libopen-pal" in path for path in shared_libraries(program))
    return linked or _contains(program.path, "ompi_mpi_comm_world")


def _find(program: Program, name: str, debian_name: str) -> str:
    """Beside the library if that has a folder of its own, else on PATH.

    A whole path also tells Open MPI where its daemon lies on the other nodes.
    """
    own = [
        path for path in shared_libraries(program) if re.search(r"/lib(mpi|mpich|sma)\.so", path)
    ]
    prefixes = Path(os.path.normpath(own[0])).parents[1:3] if own else []
    on_path = shutil.which(name, path=program.variables.get("PATH"))
    beside = [shutil.which(prefix / "bin" / name) for prefix in prefixes]
    for found in map(str, filter(None, [*beside, on_path])):
        if not found.startswith(SYSTEM_FOLDERS):
            return found
    return debian_name if shutil.which(debian_name) else name


def _identified(program: Program, path: str, presumed: str) -> Launcher:
    text = _output(program, path, "--version")
    if version := re.search(r"\(Open ?(?:MPI|RTE)\) (\d+)", text):
        return Launcher(path, "open-mpi", int(version[1]))
    family = "intel" if "Intel(R) MPI" in text else "hydra" if "HYDRA" in text else presumed
    return Launcher(path, family)


@functools.cache
def launcher_of(program: Program) -> Launcher:
    """Its mpirun or oshrun."""
    is_open = uses_open_mpi(program)
    if program.transport == "shmem":
        return _identified(
            program, _find(program, "oshrun", "oshrun"), "open-mpi" if is_open else "other"
        )
    if is_open:
        return _identified(program, _find(program, "mpirun", "mpirun.openmpi"), "open-mpi")
    return _identified(program, _find(program, "mpiexec", "mpiexec.mpich"), "hydra")


def spawner_of(program: Program) -> str:
    """How a GASNet or UPC program's ranks start: as the user says, else by MPI if it can."""
    if program.network in ("smp", "udp", "mpi", "default"):
        return program.network
    built = (name for name in ("MPI", "SSH") if _contains(program.path, f"$GASNet{name}Spawner: 1"))
    chosen = (os.environ | program.variables).get(f"GASNET_{program.network.upper()}_SPAWNER")
    return (chosen or next(built, "default")).lower()
