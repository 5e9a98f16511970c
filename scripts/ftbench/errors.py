"""Errors for the user, with the exit statuses of the C programs."""

import difflib
import sys
from collections.abc import Iterable

UNVERIFIED, BAD_REQUEST, RUNTIME = 1, 2, 3
# The tool's own, for what a check or a survey finds.
FOUND_SLOW, TOO_NOISY = 4, 5


class UserError(Exception):
    def __init__(self, message: str, status: int = BAD_REQUEST) -> None:
        super().__init__(message)
        self.status = status


def warn(message: str) -> None:
    print(f"ftbench: warning: {message}", file=sys.stderr)


def unknown(kind: str, word: str, known: Iterable[str]) -> str:
    """Names a misspelt word and the nearest right one."""
    choices = sorted(known)
    nearest = difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.5)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"choose from: {', '.join(choices)}"
    return f"unknown {kind} '{word}'; {hint}"
