"""Carries out a list of runs, keeping each result as soon as it exists."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ftbench import outputs, records
from ftbench.errors import RUNTIME, UNVERIFIED, UserError, warn
from ftbench.running import namespaces
from ftbench.running.launch import Launch, launch
from ftbench.running.planning import command_of, plan_of, plan_together
from ftbench.running.process import Command
from ftbench.running.programs import Program
from ftbench.running.runs import Run
from ftbench.running.settings import defaults, unless_set
from ftbench.running.setups import setup_of
from ftbench.running.trial import Trial, left_out, trial_run, try_out


@dataclass
class Campaign:
    runs: list[Run]
    planner: Program
    folder: Path
    timeout: float
    slurm: dict[str, Any] = field(default_factory=dict)
    trial_timeout: float | None = None

    def trial_seconds(self, run: Run) -> float:
        """Short unless the user says otherwise, since a transport that cannot run often hangs."""
        return self.trial_timeout or min(self.timeout, 30 + run.placement.ranks // 8)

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
        plan_together((run for run in self.runs if run.benchmark == "ft"), self.planner)
        return [(run, self.command(run)) for run in self.runs]

    def pending(self) -> list[Run]:
        """The runs that the folder has no verified records of, from these very programs."""
        done = set(map(records.launch_key, records.finished(self.folder)))
        return [run for run in self.runs if key_of(run) not in done]


def key_of(run: Run) -> tuple[str, ...]:
    return records.launch_key({"run": run.id} | setup_of(run))


@dataclass
class Conductor:
    campaign: Campaign
    trials: dict[Run, Trial] = field(default_factory=dict)
    warned: set[tuple[str, str]] = field(default_factory=set)
    statuses: list[int] = field(default_factory=list)  # of what failed

    def _show_warnings(self, result: Launch) -> None:
        """Once each. Ours say the same of every transport."""
        name = result.run.program.title
        for text in result.warnings:
            key = ("" if f"ftbench: warning: {text}" in result.outcome.errors else name, text)
            if key not in self.warned:
                self.warned.add(key)
                warn(f"{name}: {text}")

    def _fail(self, result: Launch, details: records.Record) -> None:
        records.append(self.campaign.folder / records.FAILURES, [result.failure | details])
        self.statuses.append(UNVERIFIED if result.unverified else RUNTIME)

    def try_out(self, run: Run) -> None:
        seconds = self.campaign.trial_seconds(run)
        trial = self.trials[run] = try_out(run, self.campaign.planner, seconds)
        name = run.program.title
        if trial.launch.problem:
            details = left_out(run, trial.launch.outcome)
            warn(
                f"{name} is left out on {run.placement}: {trial.launch.problem}. "
                f"Remedy: {details['remedy']}"
            )
            self._fail(trial.launch, details)
            return
        self._show_warnings(trial.launch)
        if trial.fallback:
            print(f"ftbench: note: {name} needs {trial.fallback_text} here", file=sys.stderr)

    def can_run(self, run: Run) -> bool:
        if run.benchmark == "nas":
            return True
        if trial_run(run) not in self.trials:
            self.try_out(trial_run(run))
        return not self.trials[trial_run(run)].launch.problem

    def grid_of(self, run: Run) -> object:
        """Ties a failure to its own problem, in a folder that holds several."""
        return plan_of(run, self.campaign.planner)["grid"] if run.benchmark == "ft" else None

    def carry_out(self, run: Run) -> Launch:
        command = self.campaign.command(run, self.trials.get(trial_run(run)))
        result = launch(run, command, self.campaign.timeout)
        records.append(self.campaign.folder / records.RECORDS, result.records)
        self._show_warnings(result)
        if result.problem:
            warn(f"{run}: {result.problem}")
            self._fail(result, {"grid": self.grid_of(run)})
        return result

    def status(self) -> int:
        if self.statuses:
            warn(
                f"{len(self.statuses)} trial(s) or launch(es) failed; their output is in "
                f"{self.campaign.folder / records.FAILURES}"
            )
        return min(self.statuses, default=0)


def each(runs: list[Run], action: Callable[[Run], object], prefix: str = "") -> None:
    """Shows progress."""
    console = Console(stderr=True)
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
    )
    # Drawn only between runs: a refreshing thread would take CPU time from the ranks.
    with Progress(
        *columns, console=console, auto_refresh=False, transient=True, speed_estimate_period=1e9
    ) as progress:
        task = progress.add_task("", total=len(runs))
        for number, run in enumerate(runs):
            progress.update(task, completed=number, description=f"{prefix}{run}", refresh=True)
            if not console.is_terminal:
                print(f"[{prefix}{number + 1}/{len(runs)}] {run}", file=sys.stderr, flush=True)
            action(run)


def trials_for(runs: list[Run]) -> list[Run]:
    return list(dict.fromkeys(trial_run(run) for run in runs if run.benchmark != "nas"))


def _note_changes(campaign: Campaign) -> None:
    setups = {run.id: key_of(run) for run in campaign.runs}
    keys = set(map(records.launch_key, records.finished(campaign.folder)))
    if stale := {key[0] for key in keys if setups.get(key[0], key) not in keys}:
        print(
            f"ftbench: note: {len(stale)} run(s) in {campaign.folder} are of another build or "
            "other variables. They are kept apart, and launched anew",
            file=sys.stderr,
        )


@contextlib.contextmanager
def conducting(campaign: Campaign) -> Iterator[Conductor]:
    """Checks all that it can before any time is spent, and keeps other campaigns out."""
    campaign.commands()
    for run in campaign.runs:
        namespaces.require_for(run)
    with outputs.exclusive(campaign.folder):
        records.append(campaign.folder / records.RECORDS, [])
        _note_changes(campaign)
        yield Conductor(campaign)


def conduct(campaign: Campaign) -> int:
    """Skips the runs that the folder has records of. Returns the exit status."""
    with conducting(campaign) as conductor:
        pending, count = campaign.pending(), len(campaign.runs)
        if done := count - len(pending):
            print(f"Resuming: {campaign.folder} has {done} of {count} runs", file=sys.stderr)
        each(trials_for(pending), conductor.try_out, "trial ")
        each(list(filter(conductor.can_run, pending)), conductor.carry_out)
        return conductor.status()
