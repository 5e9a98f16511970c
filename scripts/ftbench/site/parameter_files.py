"""The files from which a program's libraries take settings, as they do from variables."""

import os
import re
from pathlib import Path

from ftbench.site.libraries import shared_libraries, uses_open_mpi
from ftbench.site.programs import Program

OPEN_MPI_FILES = ("openmpi-mca-params.conf", "openmpi-mca-params-override.conf")


def _open_mpi_folder(program: Program) -> Path:
    """The etc of its own prefix. A distribution's package has a folder under /etc."""
    own = [path for path in shared_libraries(program) if "libopen-pal" in path]
    folder = Path(os.path.normpath(own[0])).parents[1] / "etc" if own else Path("/etc/openmpi")
    return folder if (folder / OPEN_MPI_FILES[0]).exists() else Path("/etc/openmpi")


def parameter_files(program: Program) -> dict[str, Path]:
    """By names that tell nothing about the user or the site. They need not exist."""
    users, sites = [], []
    uses_mpi = program.network in ("default", "mpi")
    if uses_mpi and uses_open_mpi(program):
        users.append("~/.openmpi/mca-params.conf")
        sites += [_open_mpi_folder(program) / name for name in OPEN_MPI_FILES]
    if uses_mpi or program.network == "ucx":
        users.append("~/ucx.conf")
        sites.append(Path("/etc/ucx/ucx.conf"))
    if program.transport == "upc":
        users.append("~/.upcrunrc")
    files = {name: Path(os.path.expanduser(name)) for name in users}
    return files | {f"the site's {path.name}": path for path in sites}


def contents_of(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() and os.access(path, os.R_OK) else b""


def parameters_in(path: Path) -> dict[str, str]:
    text = contents_of(path).decode(errors="replace")
    return dict(re.findall(r"^[ \t]*(\w+)[ \t]*=[ \t]*(.*?)\s*$", text, re.MULTILINE))
