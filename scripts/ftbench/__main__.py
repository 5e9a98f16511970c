"""The entry point, which needs no third-party package to say that one is missing."""

import io
import sys


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # batch jobs often run in an ASCII locale
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from ftbench.cli import run
    except ModuleNotFoundError as error:
        print(
            f"ftbench: error: the Python package '{error.name}' is missing; run 'make python' or "
            "'pip install .' in the source tree, with Python 3.11 or later",
            file=sys.stderr,
        )
        return 3
    return run(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
