"""The parser of all commands. Each one's options are in its own folder."""

import argparse
import importlib
from pathlib import Path

FOLDERS = ("compare", "check", "links", "library", "sweep", "report", "doctor", "predict")


def _version() -> str:
    """From pip, or else from the file that make install or the source tree has."""
    for folder in (Path(__file__).parents[1], Path(__file__).parents[3]):
        if (folder / "VERSION").exists():
            return (folder / "VERSION").read_text().strip()
    from importlib.metadata import version

    return version("ftbench")


def parser_of_all() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="ftbench", description="What one-sided communication and overlap gain on your machine."
    )
    top.add_argument("--version", action="version", version=f"ftbench {_version()}")
    parsers = top.add_subparsers(required=True, metavar="COMMAND")
    for folder in FOLDERS:
        importlib.import_module(f"ftbench.commands.{folder}.options").add(parsers)
    return top
