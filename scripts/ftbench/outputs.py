"""Writes the tool's files: whole or not at all, and never over a file of another kind."""

import contextlib
import fcntl
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ftbench.errors import RUNTIME, UserError

# How each kind shows itself, near its start.
KINDS = {
    "report": rb"<title>ftbench report</title>",
    "table of results": rb'\A(\xef\xbb\xbf)?"?scenario"?[,;]"?machine',
    "verdict": rb'\A\s*\[\s*(\]|\{\s*"scenario")',
    "table of scaling": rb'\A(\xef\xbb\xbf)?"?study"?[,;]"?machine',
    "result of a check": rb'\A\s*\{\s*"outcome"',
    "survey of links": rb'\A\s*\{\s*"slow_nodes"',
    "comparison of libraries": rb'\A\s*\{\s*"comparison"',
    "comparison of an application": rb'\A\s*\{\s*"application"',
    "program's output": rb"\A# ftbench ran: ",
    "batch script": rb"# ftbench wrote this job|#SBATCH --job-name=.?ftbench-",
    "machine file": rb"(?mi)^\s*memory[-_]bandwidth\s*=",
    "png": rb"\A\x89PNG",
    "svg": rb"<svg",
    "pdf": rb"\A%PDF",
}
REPORT_FILES = {
    "report.html": "report",
    "verdict.json": "verdict",
    "ft.csv": "table of results",
    "net.csv": "table of results",
    "scaling.csv": "table of scaling",
}


def check_replaceable(path: Path, kind: str) -> None:
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(8192)
        if not start or re.search(KINDS[kind], start):
            return
    raise UserError(
        f"{path} is in the way: it is not a {kind} that ftbench may replace. Move it, or choose "
        "another place"
    )


def check_report_folder(folder: Path) -> None:
    for name, kind in REPORT_FILES.items():
        check_replaceable(folder / name, kind)


def write(path: Path, kind: str, data: bytes | str) -> None:
    check_replaceable(path, kind)
    target = Path(os.path.realpath(path))  # resolve() raises on a loop of links
    draft = target.with_name(f".{os.getpid()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data.encode(errors="surrogateescape") if isinstance(data, str) else data)
        draft.replace(target)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}", RUNTIME) from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


@contextlib.contextmanager
def exclusive(folder: Path, job: str = "") -> Iterator[None]:
    """Two campaigns at once would repeat each other's runs, and disturb their times.

    The jobs of one sweep have their own runs and nodes."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"{job and '.'}{job}.lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise UserError(
                f"another ftbench is already running in {folder}; wait for it, or choose another "
                "--out"
            ) from error
        except OSError:  # some file systems have no locks
            pass
        yield
