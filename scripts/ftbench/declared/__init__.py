"""The programs' options, read from the declarations that they are compiled from."""

import re
from importlib.resources import files
from typing import NamedTuple

_DECLARATION = re.compile(r'^OPTION\((\w+), (\w+), (\w+),\s*"([^"]*)"', re.MULTILINE)


class Option(NamedTuple):
    name: str
    kind: str
    role: str  # see common/base/option.h
    values: str


def _read(name: str) -> list[Option]:
    text = (files(__name__) / f"{name}.def").read_text(encoding="utf-8")
    return [Option(*fields) for fields in _DECLARATION.findall(text)]


FT = _read("ft") + _read("library")
NET = _read("net")


def named(options: list[Option], *roles: str) -> list[str]:
    return [option.name for option in options if option.role in roles]
