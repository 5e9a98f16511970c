"""The entry point. It needs only Python 3.6, and no other package, to say what is missing."""

import contextlib
import glob
import io
import os
import subprocess
import sys

NEEDED = (3, 11)
RUNTIME = 3
FILE = os.path.abspath(__file__)


def _fail(message: str) -> int:
    print(f"ftbench: error: {message}", file=sys.stderr)
    return RUNTIME


def _package_folders() -> "list[str]":
    """Where this package lies, and where `make install` puts the tool's libraries."""
    folder = os.path.dirname(os.path.dirname(FILE))
    return [folder, f"{folder}-tool"]


def _undo_locale_coercion() -> None:
    """In the C locale Python sets LC_CTYPE, which the user's programs would inherit."""
    with contextlib.suppress(OSError), open("/proc/self/environ", "rb") as file:
        given = [one for one in file.read().split(b"\0") if one.startswith(b"LC_CTYPE=")]
        os.environ.pop("LC_CTYPE", None)
        if given:
            os.environ["LC_CTYPE"] = os.fsdecode(given[0].partition(b"=")[2])


def _restart_on_newer_python() -> int:
    """Prefers one that has the tool's libraries."""
    names = ("python3.[1-9][0-9]", "python3", "python")
    patterns = [os.path.join(glob.escape(place), n) for place in os.get_exec_path() for n in names]
    pythons = [path for pattern in patterns for path in sorted(glob.glob(pattern), reverse=True)]
    paths = filter(None, [*_package_folders(), os.environ.get("PYTHONPATH")])
    environment = dict(os.environ, PYTHONPATH=os.pathsep.join(paths))
    is_newer = f"import sys; assert sys.version_info >= {NEEDED}"
    for test in (f"{is_newer}; import ftbench.commands.compare.command", is_newer):
        for python in (path for path in pythons if os.access(path, os.X_OK)):
            quiet = subprocess.DEVNULL
            if not subprocess.call([python, "-c", test], env=environment, stderr=quiet):
                os.execv(python, [python, FILE, *sys.argv[1:]])
    return _fail(
        f"this is Python {sys.version.split()[0]}, and ftbench needs 3.11 or later on PATH; load "
        "a newer module, then run 'make python'"
    )


def main() -> int:
    _undo_locale_coercion()
    if sys.version_info < NEEDED:
        return _restart_on_newer_python()
    if isinstance(sys.stdout, io.TextIOWrapper):  # batch jobs often run in an ASCII locale
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from ftbench.cli import run

        return run(sys.argv[1:])
    except ModuleNotFoundError as error:
        return _fail(
            f"the Python package '{error.name}' is missing; run 'make python' or 'pip install .' "
            "in the source tree, with Python 3.11 or later"
        )


if __name__ == "__main__":
    if not __package__:  # started by its path, which Python has put first
        own = os.path.realpath(os.path.dirname(FILE))
        sys.path[:] = _package_folders() + [place for place in sys.path if place != own]
    sys.exit(main())
