"""Digests of what a launch depends on beside its options, so that a change is never resumed over.

job.sh computes the same two.
"""

import functools
import hashlib
import json
import os

from ftbench.running.libraries import shared_libraries
from ftbench.running.programs import Program
from ftbench.running.runs import Run
from ftbench.running.variables import concerns

DIGITS = 10


def _digest(start: bytes, lines: list[str]) -> str:
    text = "".join(f"{line}\n" for line in lines)
    return hashlib.sha256(start + os.fsencode(text)).hexdigest()[:DIGITS]


@functools.cache
def build_of(program: Program) -> str:
    return _digest(program.path.read_bytes(), shared_libraries(program))


def launching_of(run: Run) -> str:
    configuration = run.program.configuration
    description = {
        "launcher": run.launcher,
        "environment": dict(configuration.environment),
        "launcher_arguments": configuration.launcher_arguments,
    }
    return _digest(b"", [json.dumps(description, sort_keys=True)])


@functools.cache
def _users_lines(program: Program) -> list[str]:
    names = (name for name in os.environ if concerns(name, program.transport, program.network))
    return sorted(f"{name}={os.environ[name]}" for name in names)


def setup_of(run: Run) -> dict[str, str]:
    """As fields of its records. Values are digested, since records get published."""
    variables = _digest(b"", [*_users_lines(run.program), launching_of(run)])
    return {"build": build_of(run.program), "variables": variables}
