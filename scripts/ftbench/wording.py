"""Small turns of phrase that many sentences share."""

import functools
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime


def is_one_line(text: str) -> bool:
    """Whether it has nothing but printable characters, and spaces of any width."""
    return text.isprintable() or all(
        c.isprintable() or unicodedata.category(c) == "Zs" for c in text
    )


@functools.lru_cache(maxsize=4096)
def _printable(text: str) -> str:
    shown = text if len(text) <= 200 else text[:199] + "…"
    return "".join(character if is_one_line(character) else "\ufffd" for character in shown)


def clean(value: object) -> str:
    """Text from outside, with nothing that a terminal or an encoder would act on."""
    return _printable(str(value))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('ch') else 's'}"


def listed(words: Sequence[str], most: int = 4) -> str:
    shown = [*words[: most - 1], f"{len(words) - most + 1:,} more"] if len(words) > most else words
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def period_text(dates: Iterable[datetime]) -> str:
    """Empty if there are none."""
    known = sorted(dates)
    if not known:
        return ""
    if known[0].date() != known[-1].date():
        return f"{known[0]:%Y-%m-%d} to {known[-1]:%Y-%m-%d}"
    return f"{known[0]:%Y-%m-%d %H:%M} UTC"
