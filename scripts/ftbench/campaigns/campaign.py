"""A list of runs, with what is needed to launch them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ftbench.errors import UserError
from ftbench.launching.planning import command_of, plan_together
from ftbench.launching.runs import Run
from ftbench.launching.settings import defaults, unless_set
from ftbench.launching.trial import Trial, trial_run
from ftbench.processes.process import Command
from ftbench.site.programs import Program


@dataclass
class Campaign:
    runs: list[Run]
    planner: Program
    folder: Path
    timeout: float
    slurm: dict[str, Any] = field(default_factory=dict)
    trial_timeout: float | None = None
    is_timeout_given: bool = False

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
                "a node's memory, aggregation several nodes with such ranks, partitioned "
                "messages two-sided MPI, and the smp network one node and no link"
            )
        plan_together((run for run in self.runs if run.benchmark == "ft"), self.planner)
        return [(run, self.command(run)) for run in self.runs]


def trials_for(runs: list[Run]) -> list[Run]:
    return list(dict.fromkeys(trial_run(run) for run in runs if run.benchmark != "nas"))
