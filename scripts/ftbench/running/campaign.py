"""Carries out a list of runs, keeping each result as soon as it exists."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ftbench import nas, records
from ftbench.errors import RUNTIME, UNVERIFIED, UserError, warn
from ftbench.records import Record
from ftbench.running import link
from ftbench.running.launchers import Command
from ftbench.running.planning import command_of
from ftbench.running.process import Outcome, execute
from ftbench.running.programs import Program
from ftbench.running.runs import Run

KEPT_OUTPUT = 20_000


@dataclass
class Campaign:
    runs: list[Run]
    planner: Program
    folder: Path
    timeout: float
    slurm: dict[str, str] = field(default_factory=dict)

    def commands(self) -> list[tuple[Run, Command]]:
        """Also checks every run's options, before any time is spent."""
        if not self.runs:
            raise UserError(
                "nothing to run: direct stores need a one-sided transport and no link, "
                "and the smp network needs one node and no link"
            )
        return [(run, command_of(run, self.planner, self.folder)) for run in self.runs]


def records_of(run: Run, outcome: Outcome) -> list[Record]:
    if run.benchmark != "nas":
        return list(records.parse(outcome.output, str(run)))
    return [record | {"source": "measured"} for record in nas.parse(outcome.output, str(run))]


def problem_with(run: Run, outcome: Outcome, found: list[Record]) -> str | None:
    if any(record.get("verification") == "failed" for record in found):
        return "it failed verification"
    if outcome.status is None:
        return "it timed out"
    if outcome.status or not found:
        lines = [line for line in outcome.errors.splitlines() if any(map(str.isalpha, line))]
        ours = [line for line in lines if "ftbench: error" in line]
        cause = f"it exited with status {outcome.status}" if outcome.status else "it gave no record"
        return ": ".join([cause, *(ours or lines)[:1]])
    if found[0]["ranks"] != run.placement.ranks:
        return f"it ran on {found[0]['ranks']} rank(s); is the launcher that of its library?"
    wanted = nas.GRIDS.get(run.option("class").upper())
    if run.benchmark == "nas" and wanted and tuple(found[0]["grid"]) != wanted:
        return f"the NAS program is for class {found[0]['class']}, not {run.option('class')}"
    return None


def _carry_out(campaign: Campaign, run: Run, command: Command) -> int:
    outcome = execute(command, campaign.timeout)
    found = records_of(run, outcome)
    skipped_link = link.account(found, run.link, outcome.errors) if run.link else None
    problem = problem_with(run, outcome, found) or skipped_link
    unverified = any(record.get("verification") == "failed" for record in found)
    if unverified or not problem:
        records.append(
            campaign.folder / records.RECORDS, (record | {"run": run.id} for record in found)
        )
    if not problem:
        return 0
    warn(f"{run}: {problem}")
    output = (outcome.output + outcome.errors)[-KEPT_OUTPUT:]
    failure = {
        "run": run.id,
        "problem": problem,
        "status": outcome.status,
        "command": str(command),
        "output": output,
    }
    records.append(campaign.folder / records.FAILURES, [failure])
    return UNVERIFIED if unverified else RUNTIME


def conduct(campaign: Campaign) -> int:
    """Skips the runs that the folder has records of. Returns the exit status."""
    commands = campaign.commands()
    if any(run.link for run in campaign.runs):
        link.check_available()
    records.append(campaign.folder / records.RECORDS, [])
    done = records.run_ids(campaign.folder)
    pending = [(run, command) for run, command in commands if run.id not in done]
    if len(pending) < len(commands):
        print(
            f"Resuming: {campaign.folder} has {len(commands) - len(pending)} of "
            f"{len(commands)} runs",
            file=sys.stderr,
        )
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
        task = progress.add_task("", total=len(pending))
        for number, (run, command) in enumerate(pending):
            progress.update(task, completed=number, description=str(run), refresh=True)
            if not console.is_terminal:
                print(f"[{number + 1}/{len(pending)}] {run}", file=sys.stderr, flush=True)
            statuses.append(_carry_out(campaign, run, command))
    failed = [status for status in statuses if status]
    if failed:
        warn(
            f"{len(failed)} of {len(pending)} runs failed; their output is in "
            f"{campaign.folder / records.FAILURES}"
        )
    return min(failed, default=0)
