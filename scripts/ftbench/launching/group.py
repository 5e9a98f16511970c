"""Launches several runs at once, as a group whose jobs take turns."""

import json
import secrets
import sys
from collections.abc import Callable
from dataclasses import replace

from ftbench.launching import traffic
from ftbench.launching.launch import Launch, judged, records_of
from ftbench.launching.namespaces import enclosed
from ftbench.launching.runs import Run
from ftbench.launching.starters import scheduler_of
from ftbench.processes import together
from ftbench.processes.process import Command, Outcome, execute
from ftbench.processes.stalls import Watch
from ftbench.site import cluster

# From common/ft/turns.c.
PARTNER_ENDED = "cannot take turns: another job has ended"
NEVER_MET = "cannot take turns: the other jobs have not started"


def _variables(run: Run, command: Command) -> dict[str, str]:
    variables = dict(command.environment)
    if scheduler_of(run) == "slurm":  # mpirun starts its daemons as a step, which must share too
        variables["SLURM_OVERLAP"] = "1"
    if run.placement.cluster and "PATH" in variables:
        variables["PATH"] = f"{cluster.SSH_FOLDER}:{variables['PATH']}"
    return variables


def _outcomes(whole: Outcome, count: int) -> list[Outcome]:
    try:
        found = json.loads(whole.output)
    except ValueError:  # the script itself has failed, or was killed
        return [replace(whole, output="")] * count
    return [replace(whole, status=status, output=out, errors=err) for status, out, err in found]


def launch_group(
    runs: list[Run],
    command_at: Callable[[Run, str], Command],
    timeout: float,
    watch: Watch | None,
) -> list[Launch]:
    """They have one problem, placement and network. `command_at` takes the value of --turns, and
    leaves that network out."""
    name = secrets.token_hex(6)
    commands = [command_at(run, f"{name}:{n}/{len(runs)}") for n, run in enumerate(runs, 1)]
    jobs = [(one.words, _variables(run, one)) for run, one in zip(runs, commands, strict=True)]
    script = Command([sys.executable, "-I", "-S", together.__file__, *map(json.dumps, jobs)])
    whole = execute(enclosed(script, runs[0]), timeout, watch)
    outcomes = dict(zip(runs, _outcomes(whole, len(runs)), strict=True))
    found = {run: records_of(run, outcome) for run, outcome in outcomes.items()}
    crossed = traffic.account(found, whole.errors)
    return [
        judged(run, command, outcomes[run], found[run], crossed)
        for run, command in zip(runs, commands, strict=True)
    ]


def culprit_in(launches: list[Launch]) -> Launch | None:
    """The failure that most likely caused the others."""
    failed = [one for one in launches if one.problem]
    return min(
        failed,
        key=lambda one: (one.outcome.status is None, PARTNER_ENDED in one.outcome.errors),
        default=None,
    )
