"""A list of runs, with what is needed to launch them."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ftbench.launching.namespaces import enclosed
from ftbench.launching.planning import bare_command_of
from ftbench.launching.runs import Run
from ftbench.launching.settings import defaults, unless_set
from ftbench.launching.trial import Trial, trial_run
from ftbench.processes.process import Command
from ftbench.records.files import RECORDS
from ftbench.records.types import Json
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
    takes_turns: bool = False
    job: str = ""  # one of a sweep's batch jobs, which has a file of its own with whole rounds
    most_seconds: float = math.inf  # that a launch which hangs may take from a job
    dropped: Counter[str] = field(default_factory=Counter)  # variants that cannot run, by reason
    # Launches a run of another kind than FT or a microbenchmark, and gives its record's own fields.
    measure: Callable[[Run, Trial | None], Json | None] | None = None

    @property
    def records_file(self) -> Path:
        return self.folder / (f"records-{self.job}.jsonl" if self.job else RECORDS)

    def trial_seconds(self, run: Run) -> float:
        """Short unless the user says otherwise, since a transport that cannot run often hangs."""
        return self.trial_timeout or min(self.timeout, 30 + run.placement.ranks // 8)

    def bare_command(self, run: Run, trial: Trial | None = None, seat: str = "") -> Command:
        settings = trial.settings if trial else unless_set(defaults(run))
        return bare_command_of(run, self.planner, self.folder, settings, seat)

    def command(self, run: Run, trial: Trial | None = None) -> Command:
        return enclosed(self.bare_command(run, trial), run)

    def commands(self) -> list[tuple[Run, Command]]:
        """Also checks every run's placement, before any time is spent."""
        return [] if self.measure else [(run, self.command(run)) for run in self.runs]


def trials_for(runs: list[Run]) -> list[Run]:
    return list(dict.fromkeys(trial_run(run) for run in runs if not run.is_foreign))
