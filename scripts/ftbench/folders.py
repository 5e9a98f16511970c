"""Where the programs and libraries that belong to this package lie."""

import os
import sys
from pathlib import Path

# What pip has built, inside the package.
BUILT_IN = Path(__file__).with_name("built")
ENTRY_POINT = Path(__file__).with_name("__main__.py")


def own_programs() -> Path | None:
    """Beside the launcher script that started the tool, or inside a package from pip."""
    if beside := os.environ.get("FTBENCH_BIN"):
        return Path(beside)
    return BUILT_IN / "bin" if any(BUILT_IN.glob("bin/ft-*")) else None


def installed(kind: str, name: str) -> Path | None:
    """A file of `kind` bin or lib: from pip, from make install, or of the build of this venv."""
    of_make_install = Path(__file__).resolve().parent.parent.parent.parent
    prefixes = [BUILT_IN, of_make_install, Path(sys.prefix).parent]
    if programs := own_programs():
        prefixes.insert(0, programs.parent)
    return next((path for prefix in prefixes if (path := prefix / kind / name).exists()), None)


def why_not_built() -> str | None:
    """What was missing, if pip has installed the package without its programs."""
    note = BUILT_IN / "missing.txt"
    return note.read_text(errors="replace").strip() if note.exists() else None
