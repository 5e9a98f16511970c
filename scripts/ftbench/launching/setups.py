"""Digests of what a launch depends on beside its options, so that no change is resumed over."""

import functools
import hashlib
import json
import os

from ftbench.launching.runs import Run
from ftbench.records.types import Setup
from ftbench.site.libraries import shared_libraries
from ftbench.site.parameter_files import contents_of, parameter_files, parameters_in
from ftbench.site.programs import Program
from ftbench.variables import concerns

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


def _users_variables(program: Program) -> dict[str, str]:
    own = (name for name in os.environ if concerns(name, program.transport, program.network))
    return {name: os.environ[name] for name in own}


@functools.cache
def _users_setup(program: Program) -> tuple[list[str], str]:
    """The lines of the variables, and the digest of the files."""
    lines = sorted(map("=".join, _users_variables(program).items()))
    return lines, _digest(b"".join(map(contents_of, parameter_files(program).values())), [])


def setup_of(run: Run) -> Setup:
    lines, files = _users_setup(run.program)
    return Setup(build_of(run.program), _digest(b"", [*lines, launching_of(run)]), files)


def settings_of(program: Program) -> dict[str, str]:
    """What is set for its libraries, so that a check can name what has changed. Values are
    digested, since records get published."""
    settings = _users_variables(program) | program.variables
    for label, path in parameter_files(program).items():
        settings |= {f"{name} in {label}": value for name, value in parameters_in(path).items()}
    return {name: _digest(b"", [value])[:4] for name, value in settings.items()}
