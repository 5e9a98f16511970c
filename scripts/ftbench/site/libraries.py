"""Which library a program was built with, and so which launcher is its own."""

import functools
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ftbench.site.programs import Program

SYSTEM_FOLDERS = ("/usr/bin/", "/bin/")
FAMILIES = {"intel": r"Intel\(R\) MPI", "hydra": "HYDRA", "pals": r"^mpiexec version \d|/pals/"}


@dataclass(frozen=True)
class Launcher:
    path: str
    family: str  # open-mpi, hydra, intel, pals, or other
    version: int = 0  # Open MPI's major one
    found: bool = True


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
def _contains(path: Path, pattern: bytes) -> bool:
    return bool(re.search(pattern, path.read_bytes()))


@functools.cache
def _identity(path: Path, key: str) -> str:
    """GASNet describes its build in each program, by strings of the form $Key: value $."""
    found = re.search(rb"\$%b: ([^\0\n]*?) \$" % key.encode(), path.read_bytes())
    return found[1].decode(errors="replace") if found else ""


def uses_open_mpi(program: Program) -> bool:
    """By what the program links, since a NAS program cannot be asked."""
    linked = any("libopen-pal" in path for path in shared_libraries(program))
    return linked or _contains(program.path, b"ompi_mpi_comm_world")


def _find(program: Program, name: str, debian_name: str) -> str:
    """Beside the library if that has a folder of its own, else on PATH.

    A whole path also tells Open MPI where its daemon lies on the other nodes.
    """
    own = [
        path for path in shared_libraries(program) if re.search(r"/lib(mpi|mpich|sma)\.so", path)
    ]
    prefixes = Path(os.path.normpath(own[0])).parents[1:3] if own else []
    on_path = shutil.which(name, path=program.path_variable)
    beside = [shutil.which(prefix / "bin" / name) for prefix in prefixes]
    for found in map(str, filter(None, [*beside, on_path])):
        if not found.startswith(SYSTEM_FOLDERS):
            return found
    return debian_name if shutil.which(debian_name) else name


def _identified(program: Program, path: str, presumed: str) -> Launcher:
    whole_path = shutil.which(path, path=program.path_variable)
    if not whole_path:
        return Launcher(path, presumed, found=False)
    text = _output(program, path, "--version")
    if version := re.search(r"\(Open ?(?:MPI|RTE)\) (\d+)", text):
        return Launcher(path, "open-mpi", int(version[1]))
    text += f"\n{os.path.realpath(whole_path)}"
    families = (name for name, pattern in FAMILIES.items() if re.search(pattern, text, re.M))
    return Launcher(path, next(families, presumed))


def _pals(program: Program) -> Launcher | None:
    """HPE's launcher under PBS, which starts the programs of every library."""
    path = shutil.which("mpiexec", path=program.path_variable)
    launcher = _identified(program, path, "other") if path else None
    return launcher if launcher and launcher.family == "pals" else None


@functools.cache
def launcher_of(program: Program) -> Launcher:
    """Its mpirun or oshrun."""
    # Cray's libraries bring no launcher, so an mpiexec that is not of PALS is another MPI's.
    if _contains(program.path, rb"libmpi_(cray|gnu|intel|nvidia|amd|aocc)\w*\.so"):
        return _pals(program) or Launcher("mpiexec", "pals", found=False)
    is_open = uses_open_mpi(program)
    if program.transport == "shmem":
        name, debian_name, presumed = "oshrun", "oshrun", "open-mpi" if is_open else "other"
    elif is_open:
        name, debian_name, presumed = "mpirun", "mpirun.openmpi", "open-mpi"
    else:
        name, debian_name, presumed = "mpiexec", "mpiexec.mpich", "hydra"
    own = _identified(program, _find(program, name, debian_name), presumed)
    return own if own.found else _pals(program) or own


def ofi_providers(program: Program) -> list[str]:
    """Those of libfabric that its GASNet was built for."""
    return _identity(program.path, "GASNetOfiProvidersSupported").split()


@functools.cache
def _configured_spawner(program: Program) -> str:
    network = program.network
    built = [
        name.lower()
        for name in ("MPI", "SSH", "PMI")  # in the order that GASNet's configure prefers
        if _identity(program.path, f"GASNet{name}Spawner") == "1"
    ]
    arguments = _identity(program.path, "GASNetConfigureArgs")
    if stated := re.findall(rf"(?i)\b{network}[-_]spawner=(mpi|ssh|pmi)", arguments):
        return str(stated[-1])
    # configure also takes its settings from variables, which only this script then shows.
    script = shutil.which(f"gasnetrun_{network}", path=program.path_variable)
    if "pmi" in built and script and _contains(Path(script), rb"_SPAWNER:-pmi\b"):
        return "pmi"
    return next(iter(built), "default")


def spawner_of(program: Program) -> str:
    """How a GASNet or UPC program's ranks start: as the user says, or as GASNet was configured."""
    if program.network in ("smp", "udp", "mpi", "default"):
        return program.network
    name = f"GASNET_{program.network.upper()}_SPAWNER"
    chosen = program.variables.get(name) or os.environ.get(name)
    return (chosen or _configured_spawner(program)).lower()
