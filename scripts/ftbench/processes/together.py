"""Runs several commands at once. It is a script, so that they can share one private network.

Each argument is a command's words and variables, as JSON. It prints a list of each one's status,
output and errors.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from typing import IO, NamedTuple

# Open MPI's launchers can trip over each other as they make their shared folder.
SECONDS_BETWEEN_STARTS = 0.02
# After one has failed, for the others to finish or to say why they cannot.
GRACE_SECONDS = 5


class Job(NamedTuple):
    process: subprocess.Popen[bytes]
    output: IO[bytes]
    errors: IO[bytes]


def _start(words: list[str], variables: dict[str, str]) -> Job:
    output, errors = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
    process = subprocess.Popen(words, env=os.environ | variables, stdout=output, stderr=errors)
    time.sleep(SECONDS_BETWEEN_STARTS)
    return Job(process, output, errors)


def _text(file: IO[bytes]) -> str:
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0).decode(errors="replace")


def main(commands: list[tuple[list[str], dict[str, str]]]) -> None:
    """It sleeps until a job ends, since polling would take CPU time from the ranks. Those that are
    left go with its session."""
    jobs = [_start(*command) for command in commands]
    endings, has_failed = {signal.SIGALRM, signal.SIGTERM}, False
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD, *endings})
    while None in (statuses := [job.process.poll() for job in jobs]):
        if any(statuses) and not has_failed:
            has_failed = True
            signal.alarm(GRACE_SECONDS)
        if signal.sigwait({signal.SIGCHLD, *endings}) in endings:
            break
    texts = ((_text(job.output), _text(job.errors)) for job in jobs)
    print(json.dumps([(status, *own) for status, own in zip(statuses, texts, strict=True)]))


if __name__ == "__main__":
    main([json.loads(argument) for argument in sys.argv[1:]])
