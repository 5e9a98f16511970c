"""Named configurations: each has its own programs, variables and launcher arguments."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ftbench.errors import UserError, unknown
from ftbench.wording import is_one_line

Table = dict[str, Any]

KEYS = ["name", "bin", "transport", "environment", "launcher", "launcher_arguments"]
SYNONYMS = {"env": "environment", "launcher_args": "launcher_arguments", "transports": "transport"}
MOST_CONFIGURATIONS = 100


@dataclass(frozen=True)
class Configuration:
    name: str = ""
    environment: tuple[tuple[str, str], ...] = ()
    launcher_arguments: tuple[str, ...] = ()
    bin: Path | None = None
    launcher: str | None = None
    transports: tuple[str, ...] = ()


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UserError(f"cannot split '{text}' into words: {str(error).lower()}") from error


def table_from_words(text: str) -> Table:
    """NAME [bin=DIR] [transport=LIST] [VARIABLE=VALUE ...] [-- LAUNCHER ARGUMENTS]"""
    name, *words = _split(text) or [""]
    if "=" in name:
        raise UserError(f'--configuration starts with a name, as in "mine {text}"')
    end = words.index("--") if "--" in words else len(words)
    table: Table = {"name": name.rstrip(":"), "launcher_arguments": words[end + 1 :]}
    for word in words[:end]:
        key, is_setting, value = word.partition("=")
        if not is_setting or key.startswith("-"):
            raise UserError(
                f"configuration '{name}': '{word}' is not bin=DIR, transport=LIST or "
                "VARIABLE=VALUE; put -- before launcher arguments"
            )
        if key in ("bin", "transport", "launcher"):
            table[key] = value
        else:
            table.setdefault("environment", {})[key] = value
    return table


def _text(key: str, value: Any) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if isinstance(value, dict | list) or not is_one_line(text):
        raise UserError(f"'{key}' takes one line of text, or a number, not {value!r}")
    return text


def _words(key: str, value: Any) -> list[str]:
    if isinstance(value, list):
        return [_text(key, word) for word in value]
    return _split(_text(key, value))


def _variables(value: Any) -> tuple[tuple[str, str], ...]:
    if not isinstance(value, dict):
        raise UserError("'environment' takes a table, as in { UCX_TLS = \"rc\" }")
    for name in value:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise UserError(f"{name!r} cannot be the name of an environment variable")
    return tuple(sorted((name, _text(name, text)) for name, text in value.items()))


def _configuration(given: Table, base: Path) -> Configuration:
    table = {SYNONYMS.get(key, key): value for key, value in given.items()}
    if strange := [key for key in table if key not in KEYS]:
        raise UserError(unknown("key", strange[0], KEYS))
    folder = None
    if "bin" in table:
        folder = base / os.path.expanduser(os.path.expandvars(_text("bin", table["bin"])))
    transports = ",".join(_words("transport", table.get("transport", [])))
    return Configuration(
        name=table["name"],
        environment=_variables(table.get("environment", {})),
        launcher_arguments=tuple(_words("launcher_arguments", table.get("launcher_arguments", []))),
        bin=folder,
        launcher=_text("launcher", table["launcher"]) if "launcher" in table else None,
        transports=tuple(filter(None, transports.split(","))),
    )


def read_configurations(value: Any, base: Path) -> list[Configuration]:
    """From [[configuration]] tables, or [configuration.NAME] ones."""
    if isinstance(value, dict) and isinstance(value.get("name"), str):
        value = [value]
    elif isinstance(value, dict) and all(isinstance(table, dict) for table in value.values()):
        value = [{"name": name} | table for name, table in value.items()]
    if not isinstance(value, list) or not all(isinstance(table, dict) for table in value):
        raise UserError("start each configuration with the line [[configuration]], then its name")
    if len(value) > MOST_CONFIGURATIONS:
        raise UserError(f"over the limit of {MOST_CONFIGURATIONS} configurations")
    found: dict[str, Configuration] = {}
    for table in value:
        name = _text("name", table.get("name", "")).strip()
        if not 0 < len(name) <= 60:
            raise UserError("each configuration needs a name, of up to 60 characters")
        if name in found:
            raise UserError(f"two configurations are named '{name}'; rename one")
        try:
            found[name] = _configuration(table | {"name": name}, base)
        except UserError as error:
            raise UserError(f"configuration '{name}': {error}") from error
    return list(found.values())
