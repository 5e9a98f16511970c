"""Tells a launch that hangs from one that is slow, where its data goes through sockets.

Waiting ranks spin, so their CPU time tells nothing. But however slow a network is, a healthy launch
keeps it busy, and falls silent only to compute.
"""

import contextlib
import os
from pathlib import Path

LOOKS = 8  # in a row that must find no progress
IDLE_RATE = 32e3  # bytes a second: more than a quiet node's own chatter, and a quarter of 1 Mbit/s


def _processes_of(programs: list[Path]) -> set[Path]:
    found, wanted = set(), set(map(os.path.realpath, programs))
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.readlink(process / "exe") in wanted:
                found.add(process)
    return found


def _traffic_around(processes: set[Path]) -> dict[str, int]:
    """The bytes that have passed each one's interfaces, by network namespace."""
    traffic = {}
    for process in processes:
        with contextlib.suppress(OSError):
            if (namespace := os.readlink(process / "ns/net")) not in traffic:
                lines = (process / "net/dev").read_text().splitlines()[2:]
                counters = (line.rpartition(":")[2].split() for line in lines)
                traffic[namespace] = sum(int(row[0]) + int(row[8]) for row in counters)
    return traffic


class Watch:
    """For a launch of `programs`, made before it starts. It has stalled after `patience` seconds
    of silence. If no rank runs on this machine, silence cannot be seen: it is then presumed, or
    never found. Looks are counted, and not seconds, since a job may be suspended."""

    def __init__(self, programs: list[Path], patience: float, presumes_silence: bool) -> None:
        self.interval = patience / LOOKS
        self._programs, self._others = programs, _processes_of(programs)
        self._can_tell = presumes_silence
        self._traffic: dict[str, int] = {}
        self._silent_looks = 0

    def finds_stall(self) -> bool:
        """To be called after each interval."""
        now = _traffic_around(_processes_of(self._programs) - self._others)
        moved = sum(count - self._traffic.get(namespace, 0) for namespace, count in now.items())
        self._traffic |= now
        self._can_tell |= bool(now)
        is_silent = self._can_tell and moved < IDLE_RATE * self.interval
        self._silent_looks = self._silent_looks + 1 if is_silent else 0
        return self._silent_looks >= LOOKS
