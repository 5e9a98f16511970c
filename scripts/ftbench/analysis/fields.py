"""Values from records, which may hold anything."""

import functools
from typing import Any

from ftbench.records import is_number


@functools.lru_cache(maxsize=4096)
def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else "\ufffd" for character in text[:200])


def clean(value: object) -> str:
    """Text from a record, with nothing that a terminal or an encoder would act on."""
    return _printable(str(value))


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def number(value: Any, default: float) -> float:
    return float(value) if is_number(value) and value > 0 else default
