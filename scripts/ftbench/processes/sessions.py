"""Ends every process of a launch. Run as a script, it does so once the tool has been killed."""

import contextlib
import os
import signal
import sys
import time

GRACE_SECONDS = 3


def _members(session: int) -> list[int]:
    """Launchers give their ranks new process groups, but the session stays."""
    members = []
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/stat") as file:
            state, _, _, its_session = file.read().rpartition(")")[2].split()[:4]
            if int(its_session) == session and state != "Z":
                members.append(pid)
    return members


def end_session(session: int) -> None:
    """Politely first, so that a launcher can end its ranks on other nodes."""
    interrupts = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    for request in (signal.SIGTERM, signal.SIGKILL):
        for pid in _members(session):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, request)
        deadline = time.monotonic() + GRACE_SECONDS
        while _members(session) and time.monotonic() < deadline:
            time.sleep(0.02)
    signal.pthread_sigmask(signal.SIG_SETMASK, interrupts)


if __name__ == "__main__":
    # The tool writes each session as it starts, and 0 as it ends. Its death closes the pipe.
    if last := int([0, *sys.stdin][-1]):
        end_session(last)
