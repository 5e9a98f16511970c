"""Times and sizes as people write them."""

import math
import re

from ftbench.errors import UserError

_SECONDS = {
    "s": 1,
    "sec": 1,
    "second": 1,
    "m": 60,
    "min": 60,
    "minute": 60,
    "h": 3600,
    "hour": 3600,
}
LONGEST = 30 * 86400


def parse_duration(text: str) -> float:
    """Seconds, from 90, 10min, 1.5h, 1h30m or 1:30:00."""
    words = text.strip().lower()
    part = r"([0-9]{1,9}(?:\.[0-9]+)?)\s*(" + "|".join(_SECONDS) + r")s?(?<!ms)(?![a-z])\s*"
    seconds = 0.0
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", words):
        seconds = float(words)
    elif clock := re.fullmatch(r"([0-9]{1,9}):([0-5][0-9]):([0-5][0-9])", words):
        seconds = 3600 * int(clock[1]) + 60 * int(clock[2]) + int(clock[3])
    elif re.fullmatch(f"({part})+", words):
        seconds = sum(float(count) * _SECONDS[unit] for count, unit in re.findall(part, words))
    if not 1 <= seconds <= LONGEST:
        raise UserError(
            f"a time is from 1 s to 30 days, as in 90s, 10min, 2h or 1:30:00, not '{text}'"
        )
    return seconds


def duration_text(seconds: float) -> str:
    """Roughly, as for a wait."""
    if seconds < 5400:
        return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.1f} h"


def size_text(size: float) -> str:
    power = min(3, max(0, int(math.log2(max(size, 1)) // 10)))
    return f"{size / 1024**power:.4g} {['B', 'KiB', 'MiB', 'GiB'][power]}"


def rate_text(rate: float) -> str:
    return f"{rate / 1e9:g} Gbit/s" if rate >= 1e9 else f"{rate / 1e6:g} Mbit/s"


def decimals_for(value: float) -> int:
    """For three figures, or four if the first is small, so that quotients can be checked."""
    return max(0, 2 - math.floor(math.log10(value / 3))) if 0 < value < math.inf else 0


def figure_text(value: float) -> str:
    return f"{value:,.{decimals_for(value)}f}"


def time_unit(seconds: float) -> tuple[str, float]:
    """Its name, and its length in seconds."""
    units = (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))
    return next((unit for unit in units if seconds >= 0.9995 * unit[1] or not seconds), units[-1])


def time_text(seconds: float) -> str:
    name, length = time_unit(seconds)
    return f"{figure_text(seconds / length)} {name}"
