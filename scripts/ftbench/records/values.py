"""Stored JSON may hold anything. What is of the wrong kind becomes an empty value."""

import contextlib
from datetime import UTC, datetime
from typing import Any

from ftbench.records.types import Json, Pairs
from ftbench.wording import clean


def is_number(value: object) -> bool:
    """And of a size that arithmetic can take."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e30


def is_count(value: Any) -> bool:
    return is_number(value) and 1 <= value < 2**53 and value == int(value)


def is_time(value: Any) -> bool:
    return is_number(value) and 1e-12 < value < 1e12


def as_table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_amount(value: Any) -> float:
    return float(value) if is_number(value) and value > 1e-30 else 0


def as_amount_if_any(value: Any) -> float | None:
    return as_amount(value) if is_number(value) else None


def as_count(value: Any) -> int:
    return int(value) if is_count(value) else 0


def as_counts(values: object) -> tuple[int, ...]:
    return tuple(map(as_count, values)) if isinstance(values, list) else ()


def as_text(value: object) -> str:
    return clean(value) if value else ""


def as_pairs(table: object) -> Pairs:
    return tuple(sorted((clean(k), clean(v)) for k, v in as_table(table).items() if v is not None))


def as_date(text: Any) -> datetime | None:
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        date = datetime.fromisoformat(text)
        return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    return None


def as_texts(values: object) -> tuple[str, ...]:
    return tuple(map(clean, values)) if isinstance(values, list) else ()
