"""Reads files as people really save them."""

import codecs
import re
import tomllib
from pathlib import Path
from typing import Any

from ftbench.errors import UserError

LARGEST_FILE = 2 * 2**30


def read_text(path: Path) -> str:
    """UTF-8, or what Windows writes: a byte-order mark, UTF-16, or its own code page."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise UserError(f"{path} is over the limit of 2 GiB; split it")
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = "\n".join(map(_decode_line, data.removeprefix(codecs.BOM_UTF8).split(b"\n")))
    return re.sub(r"\r+\n?", "\n", text).rstrip("\x1a")


def _decode_line(line: bytes) -> str:
    """Line by line, so that one line of binary noise does not garble the rest."""
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("cp1252", errors="replace")


def read_toml(path: Path) -> dict[str, Any]:
    """Keys come back in lower case, with _ for -."""
    try:
        return _normalised(tomllib.loads(read_text(path)), path)
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f'{path} is not valid TOML: {error}. Words need plain quotes, as in class = "B", '
            "and paths forward slashes"
        ) from error


def _normalised(table: dict[str, Any], path: Path) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in table.items():
        name = key.strip().lower().replace("-", "_")
        if name in result:
            raise UserError(f"{path}: '{name}' is given twice; keep one")
        if isinstance(value, dict):
            value = _normalised(value, path)
        elif isinstance(value, list):
            value = [_normalised(item, path) if isinstance(item, dict) else item for item in value]
        result[name] = value
    return result
