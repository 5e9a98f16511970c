"""Carries out a list of runs, keeping each result as soon as it exists."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ftbench import records
from ftbench.errors import RUNTIME, UNVERIFIED, UserError, warn
from ftbench.running import namespaces
from ftbench.running.launch import Launch, launch
from ftbench.running.planning import command_of
from ftbench.running.process import Command
from ftbench.running.programs import Program
from ftbench.running.runs import Run
from ftbench.running.settings import defaults, unless_set
from ftbench.running.trial import Trial, left_out, trial_run, try_out


@dataclass
class Campaign:
    runs: list[Run]
    planner: Program
    folder: Path
    timeout: float
    slurm: dict[str, Any] = field(default_factory=dict)

    def command(self, run: Run, trial: Trial | None = None) -> Command:
        settings = trial.settings if trial else unless_set(defaults(run))
        return command_of(run, self.planner, self.folder, settings)

    def commands(self) -> list[tuple[Run, Command]]:
        """Also checks every run's options, before any time is spent."""
        if not self.runs:
            raise UserError(
                "nothing to run: direct stores need a one-sided transport and ranks that share "
                "a node's memory, and the smp network needs one node and no link"
            )
        return [(run, self.command(run)) for run in self.runs]

    def pending(self) -> list[Run]:
        """The runs that the folder has no records of."""
        done = records.run_ids(self.folder)
        return [run for run in self.runs if run.id not in done]


@dataclass
class _Conductor:
    campaign: Campaign
    trials: dict[Run, Trial] = field(default_factory=dict)
    warned: set[tuple[str, str]] = field(default_factory=set)

    def _show_warnings(self, result: Launch) -> None:
        """Once each. Ours say the same of every transport."""
        name = result.run.program.name
        for text in result.warnings:
            key = ("" if f"ftbench: warning: {text}" in result.outcome.errors else name, text)
            if key not in self.warned:
                self.warned.add(key)
                warn(f"{name}: {text}")

    def _fail(self, result: Launch, details: records.Record) -> int:
        records.append(self.campaign.folder / records.FAILURES, [result.failure | details])
        return UNVERIFIED if result.unverified else RUNTIME

    def try_out(self, run: Run) -> int:
        trial = self.trials[run] = try_out(run, self.campaign.planner, self.campaign.timeout)
        name = run.program.name
        if trial.launch.problem:
            details = left_out(run)
            warn(
                f"{name} is left out on {run.placement}: {trial.launch.problem}. "
                f"Remedy: {details['remedy']}"
            )
            return self._fail(trial.launch, details)
        self._show_warnings(trial.launch)
        if trial.fallback:
            print(f"ftbench: note: {name} needs {trial.fallback_text} here", file=sys.stderr)
        return 0

    def can_run(self, run: Run) -> bool:
        return run.benchmark == "nas" or not self.trials[trial_run(run)].launch.problem

    def carry_out(self, run: Run) -> int:
        command = self.campaign.command(run, self.trials.get(trial_run(run)))
        result = launch(run, command, self.campaign.timeout)
        records.append(self.campaign.folder / records.RECORDS, result.records)
        self._show_warnings(result)
        if not result.problem:
            return 0
        warn(f"{run}: {result.problem}")
        return self._fail(result, {})


def _each(runs: list[Run], action: Callable[[Run], int], prefix: str = "") -> list[int]:
    """Shows progress. Returns the statuses of the runs that failed."""
    console = Console(stderr=True)
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
    )
    statuses = []
    # Drawn only between runs: a refreshing thread would take CPU time from the ranks.
    with Progress(
        *columns, console=console, auto_refresh=False, transient=True, speed_estimate_period=1e9
    ) as progress:
        task = progress.add_task("", total=len(runs))
        for number, run in enumerate(runs):
            progress.update(task, completed=number, description=f"{prefix}{run}", refresh=True)
            if not console.is_terminal:
                print(f"[{prefix}{number + 1}/{len(runs)}] {run}", file=sys.stderr, flush=True)
            statuses.append(action(run))
    return [status for status in statuses if status]


def trials_for(runs: list[Run]) -> list[Run]:
    return list(dict.fromkeys(trial_run(run) for run in runs if run.benchmark != "nas"))


def conduct(campaign: Campaign) -> int:
    """Skips the runs that the folder has records of. Returns the exit status."""
    campaign.commands()
    for run in campaign.runs:
        namespaces.require_for(run)
    records.append(campaign.folder / records.RECORDS, [])
    pending = campaign.pending()
    if done := len(campaign.runs) - len(pending):
        print(
            f"Resuming: {campaign.folder} has {done} of {len(campaign.runs)} runs", file=sys.stderr
        )
    conductor = _Conductor(campaign)
    refused = _each(trials_for(pending), conductor.try_out, "trial ")
    possible = list(filter(conductor.can_run, pending))
    failed = _each(possible, conductor.carry_out)
    if refused or failed:
        warn(
            f"{len(failed)} of {len(pending)} runs failed and {len(pending) - len(possible)} were "
            f"left out; their output is in {campaign.folder / records.FAILURES}"
        )
    return min(refused + failed, default=0)
