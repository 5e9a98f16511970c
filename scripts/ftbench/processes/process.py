"""Runs a command so that none of its processes outlives it."""

import contextlib
import ctypes
import functools
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field

from ftbench.processes import sessions
from ftbench.processes.stalls import Watch

PR_SET_PDEATHSIG = 1
# If this tool runs as a job step, its children must not take themselves for that step's ranks.
RANK_VARIABLES = ("PMI_", "PMIX_", "OMPI_COMM_WORLD_")


@dataclass
class Command:
    words: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    orphan_signal: signal.Signals = signal.SIGTERM  # what it gets if this tool is killed

    def __str__(self) -> str:
        settings = [f"{name}={value}" for name, value in self.environment.items()]
        return shlex.join(["env", *settings, *self.words] if settings else self.words)


@dataclass
class Outcome:
    status: int | None  # None after a time-out
    output: str
    errors: str
    seconds: float = 0
    has_stalled: bool = False  # and was ended before its time-out


@functools.cache
def _watchdog() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-I", "-S", sessions.__file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _watch(session: int) -> None:
    pipe = _watchdog().stdin
    assert pipe
    with contextlib.suppress(BrokenPipeError):
        os.write(pipe.fileno(), b"%d\n" % session)


def inherited_variables() -> dict[str, str]:
    """The user's own. FTBENCH_BIN is from the script that has started the tool."""
    return {
        name: value
        for name, value in os.environ.items()
        if name != "FTBENCH_BIN"
        and (not name.startswith(RANK_VARIABLES) or name.startswith("PMIX_MCA_"))
    }


def _wait(waiter: threading.Thread, timeout: float, watch: Watch | None) -> bool:
    """Returns whether the watch has ended the wait."""
    deadline = time.monotonic() + timeout
    while waiter.is_alive() and (left := deadline - time.monotonic()) > 0:
        waiter.join(min(left, watch.interval) if watch else left)
        if watch and waiter.is_alive() and left > watch.interval and watch.finds_stall():
            return True
    return False


def execute(command: Command, timeout: float, watch: Watch | None = None) -> Outcome:
    _watch(0)
    prctl = ctypes.CDLL(None).prctl
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                command.words,
                env=inherited_variables() | command.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
                preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, int(command.orphan_signal)),
            )
        except OSError as error:
            return Outcome(127, "", f"cannot start {command.words[0]}: {error.strerror}")
        start = time.monotonic()
        # Popen.wait with a time-out polls, and would round a launch's time to 50 ms.
        waiter = threading.Thread(target=process.wait, daemon=True)
        try:
            _watch(process.pid)
            waiter.start()
            has_stalled = _wait(waiter, timeout, watch)
            status, seconds = process.returncode, time.monotonic() - start
        finally:
            sessions.end_session(process.pid)
            _watch(0)
        output.seek(0)
        errors.seek(0)
        printed, complaints = (file.read().decode(errors="replace") for file in (output, errors))
        return Outcome(status, printed, complaints, seconds, has_stalled and status is None)
