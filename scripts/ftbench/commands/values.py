"""The kinds of value that options take."""

import argparse
import re

from ftbench.errors import UserError
from ftbench.units import parse_duration


def positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 30 and 0 < int(text) < 2**31):
        raise argparse.ArgumentTypeError(f"takes a whole number from 1 to 2^31 - 1, not '{text}'")
    return int(text)


def from_zero(text: str) -> int:
    return 0 if text == "0" else positive(text)


def enough_launches(text: str) -> int:
    if positive(text) < 4:
        raise argparse.ArgumentTypeError("takes 4 or more, since fewer cannot show the noise")
    return int(text)


def percent(text: str) -> float:
    """As a share. Below 1 it could be a share already."""
    number = text.strip().removesuffix("%").strip()
    if not re.fullmatch(r"[0-9]{1,4}(\.[0-9]+)?", number) or (
        float(number) < 1 and "%" not in text
    ):
        raise argparse.ArgumentTypeError(f"takes a percentage, as in 10 or 0.5%, not '{text}'")
    return float(number) / 100


def duration(text: str) -> float:
    try:
        return parse_duration(text)
    except UserError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def counts(text: str) -> list[int]:
    return list(dict.fromkeys(positive(word.strip()) for word in text.split(",")))


def words(text: str) -> list[str]:
    return text.split(",")
