"""Runs a command so that none of its processes outlives it."""

import contextlib
import ctypes
import os
import shlex
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass, field

GRACE_SECONDS = 3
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


def _members(session: int) -> list[int]:
    """Launchers give their ranks new process groups, but the session stays."""
    members = []
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/stat") as file:
            state, _, _, its_session = file.read().rpartition(")")[2].split()[:4]
            if int(its_session) == session and state != "Z":
                members.append(pid)
    return members


def _end_session(session: int) -> None:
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


def execute(command: Command, timeout: float) -> Outcome:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(RANK_VARIABLES) or name.startswith("PMIX_MCA_")
    }
    prctl = ctypes.CDLL(None).prctl
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                command.words,
                env=inherited | command.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
                preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, int(command.orphan_signal)),
            )
        except OSError as error:
            return Outcome(127, "", f"cannot start {command.words[0]}: {error.strerror}")
        status = None
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = process.wait(timeout)
        finally:
            _end_session(process.pid)
            process.poll()
        output.seek(0)
        errors.seek(0)
        return Outcome(
            status, output.read().decode(errors="replace"), errors.read().decode(errors="replace")
        )
