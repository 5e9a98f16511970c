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
    if seconds < 5400:
        return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.1f} h"


def size_text(size: float) -> str:
    power = min(3, max(0, int(math.log2(max(size, 1)) // 10)))
    return f"{size / 1024**power:.4g} {['B', 'KiB', 'MiB', 'GiB'][power]}"
