"""Reads files as people really save them."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from bs4.dammit import UnicodeDammit

from ftbench.errors import UserError

LARGEST_FILE = 2 * 2**30
LARGEST_TOML = 2**22
ENCODINGS = ["utf-8", "windows-1252", "latin-1"]  # unless a byte-order mark says otherwise
# The keys of these tables are the user's own names.
VERBATIM = ("environment", "env")
NAMED = ("configuration", "configurations")


def read_text(path: Path, largest: int = LARGEST_FILE) -> str:
    try:
        if path.stat().st_size > largest:
            raise UserError(f"{path} is over the limit of {largest // 2**20:,} MiB; split it")
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    text = UnicodeDammit(data, user_encodings=ENCODINGS).unicode_markup if data else ""
    # A pattern that starts with a plain character is found many times as fast.
    return re.sub(r"\r\r*\n?", "\n", text or "").rstrip("\x1a")


def _advice(text: str, complaint: str) -> str:
    """Word processors and web pages leave characters that look like the right ones."""
    place = re.search(r"line (\d+), column (\d+)", complaint)
    rest = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :] if place else ""
    if rest and not " " <= rest[0] <= "~":
        name = unicodedata.name(rest[0], "control character").lower()
        return f"There is a {name} (U+{ord(rest[0]):04X}) there; type a plain character instead"
    return 'Words need plain quotes, as in class = "B", and paths forward slashes'


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path, LARGEST_TOML), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    """Keys come back in lower case, with _ for -."""
    try:
        return _normalised(tomllib.loads(text), path)
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"{path} is not valid TOML: {error}. {_advice(text, str(error))}"
        ) from error


def _value(name: str, value: Any, path: Path) -> Any:
    if isinstance(value, list):
        return [_normalised(item, path) if isinstance(item, dict) else item for item in value]
    if not isinstance(value, dict) or name in VERBATIM:
        return value
    if name in NAMED and all(isinstance(table, dict) for table in value.values()):
        return {key: _normalised(table, path) for key, table in value.items()}
    return _normalised(value, path)


def _normalised(table: dict[str, Any], path: Path) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in table.items():
        name = key.strip().lower().replace("-", "_")
        if name in result:
            raise UserError(f"{path}: '{name}' is given twice; keep one")
        result[name] = _value(name, value, path)
    return result
